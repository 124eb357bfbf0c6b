/** Plays the steps of a case with one input to a job, and compares what comes out. */
import assert from 'node:assert/strict';
import { defineJob, type KeyedStream, print, type Stream } from '../runtime/sdk/index.ts';
import { type JobUnderTest, testJob } from '../runtime/sdk/testing.ts';

export interface Input {
  key: string | number;
  value: number;
  timestamp?: number;
}

type Step =
  ({ op: 'record' } & Input) | { op: 'watermark' | 'processingTime'; time: number } | { op: 'snapshotRestore' };

export interface OperatorCase<Params> {
  params: Params;
  compare: 'ordered' | 'unorderedBetweenWatermarks' | 'recordsUnordered';
  runs: { steps: Step[] }[];
  expected: object[];
}

/** `build` gives records with the fields that the case expects, less the timestamp. */
export async function runOperatorCase(
  { runs, expected, compare }: OperatorCase<unknown>,
  build: (input: KeyedStream<Input['key'], Input>) => Stream<object>,
): Promise<void> {
  for (const { steps } of runs) {
    const isTimed = steps.some((step) => 'timestamp' in step);
    const time = isTimed ? { eventTime: (input: Input) => input.timestamp!, watermark: () => undefined } : undefined;
    const definition = defineJob((job) => {
      const input = job.source<Input, null>('in', { kind: 'scripted', open: () => assert.fail() }, time);
      build(input.keyBy(({ key }) => key)).sink('out', print());
    });
    await using job = await testJob(definition);
    for (const step of steps) await play(job, step);
    const actual = job.events<object>('out').map((event) => {
      return 'value' in event ? { ...event.value, timestamp: event.timestamp } : event;
    });
    assert.deepEqual(arranged(actual, compare), arranged(expected, compare));
  }
}

function play(job: JobUnderTest, step: Step): Promise<void> {
  switch (step.op) {
    case 'record':
      return job.send('in', [step]);
    case 'watermark':
      return job.watermark('in', step.time);
    case 'processingTime':
      return job.setTime(step.time);
    case 'snapshotRestore':
      return job.restore();
    default:
      throw new Error(`the step ${JSON.stringify(step)} is unknown`);
  }
}

/** As text, sorted wherever the case leaves the order open. */
function arranged(events: object[], compare: OperatorCase<unknown>['compare']): string[] {
  const text = (event: object): string => JSON.stringify(event, Object.keys(event).sort());
  if (compare === 'ordered') return events.map(text);
  const groups: string[][] = [[]];
  for (const event of events) {
    if (!('watermark' in event)) groups.at(-1)!.push(text(event));
    else if (compare === 'unorderedBetweenWatermarks') groups.push([text(event)], []);
  }
  return groups.flatMap((group) => group.sort());
}
