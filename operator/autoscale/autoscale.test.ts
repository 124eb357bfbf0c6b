import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertReady, runningJob } from '../../test/fake-platform.ts';
import { recommend } from './recommend.ts';

const SETTINGS = { min: 1, max: 8, targetUtilisation: 0.7 };
const load = (busy, more) => ({ busy, recordsPerSecond: 1000, skew: 1, stateBytes: 100, keyGroups: 128, ...more });
const CHEAP = { secondsPerRecord: 0.001, stateBytes: 100 };

for (const [name, [figures, expected, baseline, settings]] of Object.entries({
  'near the target nothing changes': [load([0.78, 0.7]), '2 WithinTarget'],
  'busy workers get more': [load([0.9, 0.9]), '3 Overloaded'],
  'a growing backlog counts as input': [load([1, 1, 1], { backlog: 0, backlogPerSecond: 300 }), '6 Overloaded'],
  'a step at most doubles': [load([1, 1], { backlog: 1e9 }), '4 Overloaded'],
  'max is a bound': [load([1, 1]), '2 AtMaximum', undefined, { max: 2 }],
  'so are the key groups': [load([1, 1], { keyGroups: 2 }), '2 AtMaximum'],
  'a hot key gets none': [load([1, 0.7], { skew: 1.9, backlog: 1e6 }), '2 HotKey'],
  'nor does growing state': [load([1, 1], { stateBytes: 900 }), '2 StateGrowing', CHEAP],
  'but more input does, although the state has grown': [
    load([1, 1], { stateBytes: 900, recordsPerSecond: 2000 }),
    '3 Overloaded',
    CHEAP,
  ],
  'idle workers are halved at most': [load([0, 0, 0, 0]), '2 Underused'],
  'down to min': [load([0, 0, 0, 0]), '3 Underused', undefined, { min: 3 }],
  'but not while one is busy': [load([0.7, 0, 0, 0]), '4 WithinTarget'],
  'nor while a sink holds them back': [load([0.1, 0.1], { backlog: 1e6 }), '2 HeldBack'],
})) {
  test(name, () => {
    const { workers, reason } = recommend(figures, { ...SETTINGS, ...settings }, baseline);
    assert.equal(`${workers} ${reason}`, expected);
  });
}

/** `work` is in workers' worth. */
async function loadedJob(autoscale) {
  const spec = {
    upgrade: { mode: 'stateless', deadline: '20s' },
    autoscale: { max: 4, stabilisation: '30s', ...autoscale },
  };
  const platform = await runningJob('v1', spec);
  platform.work = 0.5;
  platform.check = () => {
    for (const { report } of platform.deployments.values())
      report.load = load(Array(report.parallelism).fill(Math.min(platform.work / report.parallelism, 1)));
  };
  return platform;
}

test('the workers follow a load that lasts, and keep their state and their number when the status is lost', async () => {
  const platform = await loadedJob();
  for (const [work, ticks, workers] of [
    [2, 25, 1],
    [0.5, 25, 1],
    [2, 120, 3],
    [0.5, 120, 1],
    [1.2, 60, 2],
  ]) {
    platform.work = work;
    await platform.run(ticks);
    assert.equal(platform.status.parallelism, workers);
  }
  const { activations, emptyStarts } = platform.ledger;
  const launches = activations.length;
  platform.status = undefined;
  await platform.run(60);
  assertReady(platform, 'v1');
  assert.deepEqual([platform.status.parallelism, activations.length, emptyStarts], [2, launches, []]);
});

test('advice changes nothing, and is given once', async () => {
  const platform = await loadedJob({ adviceOnly: true });
  platform.work = 2;
  await platform.run(90);
  assert.deepEqual([platform.status.autoscale.recommended, platform.ledger.activations], [2, ['v1']]);
  assert.deepEqual(platform.events, ['Launching', 'Started', 'ScalingAdvised']);
});

test('a job is not stopped for more workers than there is room for', async () => {
  const platform = Object.assign(await loadedJob(), { work: 2, room: 1 });
  await platform.run(120);
  assertReady(platform, 'v1');
  assert.deepEqual([platform.ledger.activations, platform.events.at(-1)], [['v1'], 'RescaleFailed']);
});
