import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { folderWith } from '../../test/folder-with.ts';
import { JobRig } from '../../test/job-rig.ts';
import { deliver } from '../../test/weir-process.ts';
import { defineJob, files } from '../sdk/index.ts';

const NO_SINK = { kind: 'none', open: async () => ({ write() {}, async prepare() {} }) };

/** Notes the watermark that each time meets, and the timers that fire, with a timer at each time. */
async function follow(t, folders, parallelism, idleAfter) {
  const rig = new JobRig(t);
  const root = folderWith(t);
  const met = new Map();
  const fired = [];
  for (const folder of folders) mkdirSync(join(root, folder));
  const job = defineJob((job) => {
    const timing = { eventTime: (time) => time, idleAfter };
    folders
      .map((folder) => job.source(folder, files.source({ path: join(root, folder), follow: true }), timing))
      .reduce((all, next) => all.union(next))
      .keyBy(() => 'all')
      .process('watch', () => ({
        onRecord(time, ctx) {
          met.set(time, ctx.watermark);
          ctx.timers.onEventTime(time);
        },
        onTimer: (time) => void fired.push(time),
      }))
      .sink('out', NO_SINK);
  });
  const launch = await rig.start({ parallelism }, { job });
  const read = async ([folder, name], times) => {
    deliver(join(root, folder), name, times);
    await rig.until(() => met.has(times.at(-1)));
    await launch.checkpoint();
  };
  return { rig, met, fired, read };
}

for (const [other, folders, parallelism, places] of [
  [
    'folder',
    ['a', 'b'],
    1,
    [
      ['a', 'part-0'],
      ['b', 'part-0'],
      ['b', 'part-1'],
    ],
  ],
  [
    'worker',
    ['a'],
    2,
    [
      ['a', 'part-0'],
      ['a', 'part-1'],
      ['a', 'part-3'],
    ],
  ],
]) {
  test(`another ${other} does not make the next file of a followed folder late`, async (t) => {
    const { rig, met, fired, read } = await follow(t, folders, parallelism);
    await read(places[0], [5000, 9000]);
    await read(places[1], [100, 200]);
    await read(places[2], [300, 7000]);
    for (const time of [100, 200, 300]) assert.ok(met.get(time) < time, `${time} met the watermark ${met.get(time)}`);
    await rig.until(() => fired.includes(5000));
  });

  test(`with idleAfter, a ${other} that gets no file stops holding event time back`, async (t) => {
    const { rig, fired, read } = await follow(t, folders, parallelism, '50ms');
    await read(places[0], [5000, 9000]);
    await rig.until(() => fired.length > 0);
    assert.deepEqual(fired, [5000]);
  });
}
