import assert from 'node:assert/strict';
import { type Aggregate, session, sliding, tumbling } from '../runtime/sdk/index.ts';
import { type Input, type OperatorCase, runOperatorCase } from './operator-case.ts';

interface Params {
  assigner: 'tumbling' | 'sliding' | 'session';
  sizeMs: number;
  slideMs: number;
  gapMs: number;
  allowedLatenessMs: number;
  purgeOnFire: boolean;
}

const SUM: Aggregate<Input, number, number> = {
  create: () => 0,
  add: (sum, { value }) => sum + value,
  merge: (a, b) => a + b,
  result: (sum) => sum,
};

export async function runWindowCase(testCase: OperatorCase<Params>): Promise<void> {
  const { assigner, sizeMs, slideMs, gapMs, allowedLatenessMs, purgeOnFire } = testCase.params;
  assert.ok(!purgeOnFire, 'Weir has no windows that purge when they fire');
  const windows = {
    tumbling: () => tumbling(sizeMs),
    sliding: () => sliding(sizeMs, slideMs),
    session: () => session(gapMs),
  }[assigner]();
  for (const combine of [true, false]) {
    await runOperatorCase(testCase, (input) =>
      input
        .window(windows, { allowedLateness: allowedLatenessMs, combine })
        .aggregate('sums', SUM)
        .map(({ key, start, end, value: sum }) => (assigner === 'session' ? { key, sum, start, end } : { key, sum })),
    );
  }
}
