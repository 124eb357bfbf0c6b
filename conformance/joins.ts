/** Runs the interval and temporal join cases that were taken from Flink's operator tests. */
import assert from 'node:assert/strict';
import type { Key } from '../runtime/codec/key-codec.ts';
import type { StepNode } from '../runtime/dataflow/graph.ts';
import { defineJob, type Job, type KeyedStream, type RowKind, type Stream } from '../runtime/sdk/index.ts';
import { type SinkEvent, testJob } from '../runtime/sdk/testing.ts';
import type { IntervalJoin } from '../runtime/steps/joins/interval-join.ts';

type Input = 'left' | 'right';
type Buffers = Record<Input, number[]>;
type Row = { key: string; time: number };
type Pair = { left: Row; right: Row | null };

type Step =
  | { op: 'record'; input: Input; key: string; timestamp: number; row?: Row; rowKind?: RowKind }
  | { op: 'watermark'; input: Input; time: number }
  | { op: 'processingTime'; time: number }
  | { op: 'snapshotRestore' }
  | ({ op: 'expectBuffers' } & Buffers);

export type JoinCase = {
  compare: string;
  runs: { steps: Step[] }[];
  expected?: object[];
} & (
  | {
      kind: 'intervalJoin';
      params: { lowerMs: number; lowerInclusive: boolean; upperMs: number; upperInclusive: boolean };
    }
  | { kind: 'temporalJoin'; params: { joinType: 'inner' | 'left'; minRetentionMs: number; maxRetentionMs: number } }
);

/** The test kit replaces every source and sink. */
const connector = { kind: 'scripted', open: (): never => assert.fail('the connector was not replaced') };

/** Throws on a mismatch. */
export async function runJoinCase(testCase: JoinCase): Promise<void> {
  for (const { steps } of testCase.runs) {
    const events = await run(testCase, steps);
    const actual = events.map((event) => describe(testCase, event));
    const { compare, expected } = testCase;
    if (expected === undefined) continue;
    if (compare === 'ordered') assert.deepEqual(actual, expected);
    else if (compare === 'recordsUnordered') assert.deepEqual(recordsOf(actual), recordsOf(expected));
    else throw new Error(`a join case cannot be compared as "${compare}"`);
  }
}

async function run(testCase: JoinCase, steps: Step[]): Promise<SinkEvent<Pair>[]> {
  const keys = new Set(steps.flatMap((step) => (step.op === 'record' ? [step.key] : [])));
  let buffers: ((keys: Iterable<Key>) => Buffers) | undefined;
  await using job = await testJob(
    defineJob((job) => {
      const joined = join(testCase, input(job, 'left'), input(job, 'right'));
      buffers = buffersOf(joined.outlets[0]!.node as StepNode);
      joined.sink('out', connector);
    }),
  );
  for (const step of steps) {
    if (step.op === 'record')
      await job.send(step.input, [step.row ?? { key: step.key, time: step.timestamp }], step.rowKind);
    else if (step.op === 'watermark') await job.watermark(step.input, step.time);
    else if (step.op === 'processingTime') await job.setTime(step.time);
    else if (step.op === 'snapshotRestore') await job.restore();
    else if (step.op === 'expectBuffers') assert.deepEqual(buffers!(keys), { left: step.left, right: step.right });
    else throw new Error(`a join case cannot have the step ${JSON.stringify(step)}`);
  }
  return job.events<Pair>('out');
}

function input(job: Job, uid: Input): KeyedStream<string, Row> {
  const time = { eventTime: (row: Row): number => row.time, watermark: (): undefined => undefined };
  return job.source(uid, connector, time).keyBy((row) => row.key);
}

function join(
  { kind, params }: JoinCase,
  left: KeyedStream<string, Row>,
  right: KeyedStream<string, Row>,
): Stream<Pair> {
  if (kind === 'temporalJoin') {
    const { joinType: type, minRetentionMs: min, maxRetentionMs: max } = params;
    return left.temporalJoin('join', right, { type, idleRetention: min === 0 ? undefined : { min, max } });
  }
  return left.intervalJoin('join', right, {
    lower: params.lowerMs,
    upper: params.upperMs,
    lowerExclusive: !params.lowerInclusive,
    upperExclusive: !params.upperInclusive,
  });
}

/** Reads the times of an interval join's rows out of its state, while the job is quiet. */
function buffersOf(node: StepNode): (keys: Iterable<Key>) => Buffers {
  const { create } = node;
  let timesOf: (key: Key, port: number) => number[];
  node.create = (step) => {
    const operator = create(step) as IntervalJoin;
    timesOf = (key, port) => {
      const times: number[] = [];
      step.keyed.scope.set(key);
      operator.sides[port]!.buffer.visit(Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY, ([time]) => {
        times.push(time);
        return false;
      });
      return times;
    };
    return operator;
  };
  return (keys) => {
    const side = (port: number): number[] => [...keys].flatMap((key) => timesOf(key, port)).sort((a, b) => a - b);
    return { left: side(0), right: side(1) };
  };
}

function describe(testCase: JoinCase, event: SinkEvent<Pair>): object {
  if ('watermark' in event) return event;
  const { value, kind, timestamp } = event;
  if (testCase.kind === 'temporalJoin') return { rowKind: kind, ...value };
  return { left: value.left.time, right: value.right?.time, timestamp };
}

function recordsOf(entries: object[]): string[] {
  const records = entries.filter((entry) => !('watermark' in entry));
  return records.map((record) => JSON.stringify(Object.entries(record).sort())).sort();
}
