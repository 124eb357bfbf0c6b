import type { StepContext } from '../../dataflow/operator.ts';

const SAMPLE_RECORDS = 16_384;
const LEAST_SAVED = SAMPLE_RECORDS / 2;
const RESTING_RECORDS = 32 * SAMPLE_RECORDS;

/** Rests a combiner for a while after a sample in which it saved less than half of the records, which does not repay it. */
export class CombiningTrial {
  private readonly combinedRecords: { value: number };
  private readonly sendAll: () => void;
  private resting = 0;
  private sampled = 0;
  private combinedBeforeSample = 0;

  /** `sendAll` is called before a rest, so that no record overtakes an earlier one. */
  constructor(step: StepContext, sendAll: () => void) {
    this.combinedRecords = step.metric('counter', 'combined_records');
    this.sendAll = sendAll;
  }

  /** Whether to try to combine the next record. */
  admits(): boolean {
    if (this.resting > 0) {
      this.resting--;
      return false;
    }
    if (++this.sampled <= SAMPLE_RECORDS) return true;
    const saved = this.combinedRecords.value - this.combinedBeforeSample;
    this.combinedBeforeSample = this.combinedRecords.value;
    this.sampled = 0;
    if (saved >= LEAST_SAVED) return true;
    this.sendAll();
    this.resting = RESTING_RECORDS;
    return false;
  }

  /** A record has joined an earlier one. */
  saved(): void {
    this.combinedRecords.value++;
  }
}
