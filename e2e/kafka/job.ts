// Stands where the runtime would: it calls the connectors' interfaces.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { type KafkaPosition, placeOf } from '../../runtime/connectors/kafka/position.ts';
import type { Prepared, Sink, SinkContext, SinkWriter, Source, SourceContext } from '../../runtime/sdk/connector.ts';

export const context = {
  uid: 'step',
  jobName: 'test/job',
  workerIndex: 0,
  parallelism: 1,
  log: { info() {}, warn() {} },
  openStore: () => Promise.reject(new Error('The Kafka connectors need no store')),
};

export function range(from: number, to: number) {
  return Array.from({ length: to - from }, (_, index) => from + index);
}

export function sorted(numbers: number[]) {
  return numbers.toSorted((a, b) => a - b);
}

export function messages(values: unknown[], extra = {}) {
  return values.map((value) => ({ value: JSON.stringify(value), ...extra }));
}

export async function reading<T>(
  source: Source<T, KafkaPosition>,
  overrides: Partial<SourceContext<KafkaPosition>> = {},
) {
  const reader = await source.open({ ...context, restored: undefined, ...overrides });
  const run = {
    reader,
    records: [] as T[],
    checkpoint: new Map<string, KafkaPosition>(),
    /** The offsets in `checkpoint`. */
    positions: new Map<string, number>(),
    statuses: new Map<string, string>(),
    paused: new Set<string>(),
    async read() {
      const batches = (await reader.read(run.paused))!;
      for (const { split, records, position, status } of batches) {
        run.records.push(...records);
        if (position === null) run.checkpoint.delete(split);
        else {
          run.checkpoint.set(split, position);
          run.positions.set(split, placeOf(position).offset);
        }
        run.statuses.set(split, status);
      }
      return batches;
    },
    async until(done: () => boolean) {
      const deadline = Date.now() + 60_000;
      do {
        if (Date.now() > deadline) throw new Error(`Still not true after ${run.records.length} records: ${done}`);
        await run.read();
      } while (!done());
      return run.records;
    },
    /** At least `count` records, and all else that the broker is known to have. */
    all: (count = 0) => run.until(() => run.records.length >= count && ![...run.statuses.values()].includes('behind')),
    [Symbol.asyncDispose]: () => reader.close!(),
  };
  return run;
}

export function sinkContext(directory: string, jobId: string, overrides: Partial<SinkContext> = {}): SinkContext {
  const scratch = mkdtempSync(join(directory, 'scratch-'));
  return {
    ...context,
    jobId,
    epoch: 1,
    slots: 3,
    checkpointIntervalMs: 100,
    checkpointTimeoutMs: 60_000,
    scratch,
    ...overrides,
  };
}

export async function writing<T>(sink: Sink<T>, context: SinkContext) {
  const writer = await sink.open(context);
  return Object.assign(writer, { [Symbol.asyncDispose]: () => writer.close!() });
}

export async function write<T>(writer: SinkWriter<T>, records: T[]) {
  for (const record of records) {
    writer.write(record, Number.NaN, '+I');
    await writer.flush!();
  }
}

export async function prepare<T>(writer: SinkWriter<T>, records: T[]): Promise<Prepared> {
  await write(writer, records);
  return (await writer.prepare())!;
}

export async function publish<T>(writer: SinkWriter<T>, records: T[]) {
  const prepared = await prepare(writer, records);
  await writer.commit!(prepared.transaction);
  return prepared;
}
