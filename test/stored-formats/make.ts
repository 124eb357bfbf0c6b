/**
 * `node test/stored-formats/make.ts` writes the fixtures of the current format, if there are none.
 * Those that are committed stand for what users have stored, and are never made again.
 */
import assert from 'node:assert/strict';
import { cpSync, existsSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { FORMAT_VERSION, openDocument, sealDocument } from '../../runtime/checkpoint/format.ts';
import { JobRig } from '../job-rig.ts';
import { fixtureJob, MADE_AT, ORDERS } from './job.ts';

const FOLDER = join(import.meta.dirname, `format-${FORMAT_VERSION}`);
const [IN_BASE, IN_SEGMENTS] = [60, 90];

test(`make ${FOLDER}`, async (t) => {
  assert.ok(!existsSync(FOLDER), 'it exists');
  const rig = new JobRig(t);
  rig.clock = { now: () => MADE_AT };
  let seen = 0;
  const job = fixtureJob(rig, () => {
    if (++seen <= IN_SEGMENTS) return;
    // The last orders are slow, so that the barrier overtakes them.
    if (seen === IN_SEGMENTS + 1) launch.coordinator.requestCheckpoint();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
  });
  const start = (strategy) => rig.start({ parallelism: 2, checkpoint: { strategy, unalignedAfter: 0 } }, { job });
  const feed = (end) => {
    rig.log.orders = ORDERS.slice(0, end);
    return rig.until(() => seen >= end);
  };

  const first = await start('incremental');
  await feed(IN_BASE);
  await first.checkpoint();
  await first.stop();

  const launch = await start('changelog');
  await feed(IN_SEGMENTS);
  await launch.checkpoint();
  const { status } = launch.coordinator;
  const completed = status.completedCheckpoints;
  await feed(ORDERS.length);
  await rig.until(() => status.completedCheckpoints > completed);
  await launch.store.quiet();
  cpSync(join(rig.folder, 'storage'), join(FOLDER, 'storage'), { recursive: true });
  // The ledger gives the place of the last stop, which is a temporary folder of whoever runs this.
  for (const path of globSync(join(FOLDER, 'storage/ledger/*'))) {
    const record = JSON.stringify(openDocument(readFileSync(path), path));
    writeFileSync(path, sealDocument(JSON.parse(record.replaceAll(rig.folder, '/weir'))));
  }

  assert.equal((await launch.savepoint(join(rig.folder, 'savepoint'))).state, 'Completed');
  cpSync(join(rig.folder, 'savepoint'), join(FOLDER, 'savepoint'), { recursive: true });
});
