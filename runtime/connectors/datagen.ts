import { setTimeout as sleep, setImmediate as yieldToIo } from 'node:timers/promises';
import { z } from 'zod';
import type { Source, SourceBatch, SourceContext, SourceReader } from '../sdk/connector.ts';
import { validated } from '../sdk/validated.ts';

export interface DatagenOptions<T> {
  /** Makes the record with this number, counting from 0. After a failure it is called again for some. */
  generate(index: number): T;
  /** How many records there are. By default they never end. */
  count?: number;
  /** For all workers together. By default, as fast as the job takes them. */
  perSecond?: number;
}

const schema = z.strictObject({
  generate: z.function(),
  count: z.int().nonnegative().optional(),
  perSecond: z.number().positive().optional(),
});

const RECORDS_PER_BATCH = 1000;
const TICK_MS = 10;

/** Every `step`th number, from `next` on. The first run has one for each worker, and later runs share those out. */
type Lane = { next: number; step: number };

class DatagenReader<T> implements SourceReader<T, Lane> {
  readonly #options: DatagenOptions<T>;
  readonly #lanes: Map<string, Lane>;
  /** Records that each lane may give now. */
  #credit = 1;
  #creditedAt = performance.now();
  #hasEnded = false;

  constructor(options: DatagenOptions<T>, { restored, workerIndex, parallelism }: SourceContext<Lane>) {
    this.#options = options;
    const lanes = restored ?? new Map([[String(workerIndex), { next: workerIndex, step: parallelism }]]);
    this.#lanes = new Map([...lanes].filter(([split]) => Number(split) % parallelism === workerIndex));
  }

  async read(): Promise<SourceBatch<T, Lane>[] | undefined> {
    if (this.#hasEnded || this.#lanes.size === 0) return undefined;
    const { generate, count = Number.POSITIVE_INFINITY } = this.#options;
    const allowed = await this.#allowance();
    const batches = [...this.#lanes].map(([split, { next, step }]): SourceBatch<T, Lane> => {
      const length = Math.max(0, Math.min(allowed, Math.ceil((count - next) / step)));
      const after = (index: number): Lane => ({ next: next + (index + 1) * step, step });
      const records: T[] = [];
      for (let index = 0; index < length; index++) records.push(generate(next + index * step));
      const position = after(length - 1);
      this.#lanes.set(split, position);
      // Records with an end are a table, which has not loaded before the last of them, however they are paced.
      const isBehind = length === RECORDS_PER_BATCH || Number.isFinite(count);
      const status = position.next >= count ? 'finished' : isBehind ? 'behind' : 'caughtUp';
      const locate = (index: number): string => `record ${next + index * step}`;
      return { split, records, position, status, positionAfter: after, locate };
    });
    this.#hasEnded = batches.every(({ status }) => status === 'finished');
    return batches;
  }

  async #allowance(): Promise<number> {
    const { perSecond } = this.#options;
    await (perSecond && this.#credit < 1 ? sleep(TICK_MS) : yieldToIo());
    if (!perSecond) return RECORDS_PER_BATCH;
    const rate = perSecond / this.#lanes.values().next().value!.step;
    const now = performance.now();
    // A job that was held back makes up for a second at most.
    this.#credit = Math.min(this.#credit + (rate * (now - this.#creditedAt)) / 1000, rate + 1);
    this.#creditedAt = now;
    const allowed = Math.min(Math.floor(this.#credit), RECORDS_PER_BATCH);
    this.#credit -= allowed;
    return allowed;
  }
}

/** Generates records, one for each number, however often the job restarts or rescales. */
export function datagen<T>(options: DatagenOptions<T>): Source<T, Lane> {
  validated('datagen', schema, options);
  return {
    kind: 'datagen',
    bounded: options.count !== undefined,
    open: async (context) => new DatagenReader(options, context),
  };
}
