import assert from 'node:assert/strict';
import { test } from 'node:test';
import { JobRig } from '../../test/job-rig.ts';
import { defineJob } from '../sdk/index.ts';

const NO_SINK = { kind: 'none', open: async () => ({ write() {}, async prepare() {} }) };

/** Split i holds the times in `splits[i]`, and belongs to worker i modulo the parallelism. */
const timesOf = (splits) => ({
  kind: 'times',
  async open({ restored, workerIndex, parallelism }) {
    let first = true;
    return {
      async read() {
        if (!first) await new Promise(() => {});
        first = false;
        return splits.flatMap((times, i) => {
          const records = times.slice(restored?.get(String(i)) ?? 0);
          const batch = { split: String(i), records, position: times.length, status: 'caughtUp' };
          return i % parallelism === workerIndex ? [batch] : [];
        });
      },
    };
  },
});

test("a rescale does not give a slow partition the watermark of a quick one's worker", async (t) => {
  const rig = new JobRig(t);
  const seen = new Map();
  const splits = [[100], [9000]];
  const job = defineJob((job) => {
    const [a, b] = ['a', 'b'].map((uid) => job.source(uid, timesOf(splits), { eventTime: (time) => time }));
    a.union(b)
      .map((time) => time)
      .keyBy(() => 'all')
      .process('watch', () => ({ onRecord: (time, ctx) => void seen.set(time, ctx.watermark) }))
      .sink('out', NO_SINK);
  });
  const before = await rig.start({ parallelism: 2 }, { job });
  await rig.until(() => seen.size === 2);
  assert.equal(await before.stop(), 'Stopped');

  splits[0].push(200);
  await rig.start({ parallelism: 1 }, { job });
  await rig.until(() => seen.has(200));
  assert.ok(seen.get(200) < 200, `the record at 200 met the watermark ${seen.get(200)}`);
});

test('timers that are always due do not keep a barrier waiting', { timeout: 20_000 }, async (t) => {
  const rig = new JobRig(t);
  let fired = 0;
  const job = defineJob((job) =>
    job
      .source('in', timesOf([[1]]))
      .keyBy((time) => time)
      .process('busy', () => ({
        onRecord: (_, ctx) => ctx.timers.onProcessingTime(0),
        onTimer: (_, ctx) => ctx.timers.onProcessingTime(++fired),
      }))
      .sink('out', NO_SINK),
  );
  const launch = await rig.start({}, { job });
  await rig.until(() => fired > 0);
  assert.equal(await launch.stop(), 'Stopped');
});
