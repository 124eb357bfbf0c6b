import { messageOf } from '../../api/errors.ts';
import type { SavepointRequest } from '../../api/job-control.ts';
import { Cleaner } from '../checkpoint/cleaner.ts';
import type { JobRecord, LedgerEvent } from '../checkpoint/ledger.ts';
import type { Checkpoint } from '../checkpoint/manifest.ts';
import { withStory } from '../observe/timeline.ts';
import type { EpochSurroundings } from './surroundings.ts';

/** An epoch's writes to the ledger, and the clean-up that each record that it has won allows. */
export class EpochRecords {
  private readonly surroundings: EpochSurroundings;
  private readonly cleaner: Cleaner;
  private cleaning: Promise<void> = Promise.resolve();

  constructor(surroundings: EpochSurroundings) {
    this.surroundings = surroundings;
    this.cleaner = new Cleaner(surroundings.store, this.job);
    this.inBackground(() => this.cleaner.sweep());
  }

  get job(): JobRecord {
    return this.surroundings.ledger.job!;
  }

  /** Once the epoch has failed this writes nothing, since the head may be its successor's by then. */
  write(event: LedgerEvent, change: Partial<JobRecord>): Promise<void> {
    return this.surroundings.pool.during(() => this.append(event, change));
  }

  /** Gives the request the newest checkpoint, whose output must be committed, and begins its export. */
  async pin(request: SavepointRequest): Promise<void> {
    const { savepoints } = this.surroundings;
    await this.write('pin', { exports: savepoints.pinning(request, this.job.checkpoints.at(-1)!) });
    savepoints.exportPinned();
  }

  /** It needs no workers. Gives the promise of the last clean-up. */
  async writeEnd(change: Partial<JobRecord>): Promise<{ cleaned: Promise<void> }> {
    const { timeline } = withStory('end', this.job, { ...this.job, ...change });
    await this.append('end', { ...change, timeline, unsettled: [] });
    const { job, cleaner } = this;
    this.inBackground(async () => {
      await cleaner.sweep(true);
      await cleaner.clean(cleaner.suspects(), job, []);
    });
    return { cleaned: this.cleaning };
  }

  /** Call before a checkpoint is triggered, and call the result once that is recorded and its output committed. */
  planCleaning(): (key: string, checkpoint: Checkpoint, held: string[]) => void {
    const { cleaner } = this;
    const suspects = cleaner.suspects();
    return (key, checkpoint, held) => {
      const { job } = this;
      const backups = checkpoint.transactions.flatMap(({ backup }) => backup?.key ?? []);
      this.inBackground(async () => {
        cleaner.note(key, checkpoint);
        await cleaner.clean([...suspects, ...backups], job, held);
        await Promise.all([this.surroundings.ledger.prune(), cleaner.sweep()]);
      });
    };
  }

  private append(event: LedgerEvent, change: Partial<JobRecord>): Promise<void> {
    const { ledger, savepoints } = this.surroundings;
    return ledger.append(event, { ...this.job, exports: savepoints.entries, ...change });
  }

  private inBackground(work: () => Promise<void>): void {
    this.cleaning = this.cleaning.then(work).catch((error: unknown) => {
      this.surroundings.log.warn(`could not clean up storage, and will try again: ${messageOf(error)}`);
    });
  }
}
