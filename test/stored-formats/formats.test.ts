/** Every later version must open what each format stored. If this fails, fix the reader: never the fixtures. */
import assert from 'node:assert/strict';
import { cpSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { deserialize } from 'node:v8';
import { FORMAT_VERSION } from '../../runtime/checkpoint/format.ts';
import { checkpointsInUse } from '../../runtime/checkpoint/ledger.ts';
import { readCheckpoint } from '../../runtime/checkpoint/manifest.ts';
import { readSegment } from '../../runtime/state/segment.ts';
import { JobRig } from '../job-rig.ts';
import { DAY_MS, fixtureJob, KEYS, MADE_AT, ORDERS, richValue } from './job.ts';

const NEWER = FORMAT_VERSION + 1;
const FORMATS = Array.from({ length: FORMAT_VERSION }, (_, index) => index + 1);
const ALL_IDS = ORDERS.map(({ id }) => id);

function rigWith(t, fixture, format = FORMAT_VERSION) {
  const rig = new JobRig(t);
  cpSync(join(import.meta.dirname, `format-${format}`, fixture), join(rig.folder, fixture), { recursive: true });
  rig.clock = { now: () => MADE_AT };
  // Were any order read again, or the job to start empty, the results would show it.
  rig.log.orders = ORDERS.map(({ id }) => ({ id, key: 'read again' }));
  return rig;
}

function standby(rig, fixture, spec = {}) {
  const fromSavepoint = fixture === 'savepoint' ? join(rig.folder, fixture) : undefined;
  return rig.launch({ ...spec, fromSavepoint }, { job: fixtureJob(rig) });
}

async function start(rig, fixture, spec) {
  const launch = await standby(rig, fixture, spec);
  await launch.activate();
  return launch;
}

function expected(key, index) {
  const ids = ALL_IDS.filter((id) => id % KEYS.length === index);
  const last = ids.at(-1);
  const keyed = {
    value: richValue(last),
    list: ids,
    map: ids.slice(-2).map((id) => [id, `order ${id}`]),
    sum: ids.reduce((a, b) => a + b),
    all: ids,
  };
  const operator = { split: ALL_IDS, union: ALL_IDS.slice(60), rules: [0, 40, 80].map((id) => [id, `rule ${id}`]) };
  return [
    { from: 'event', key, time: 1000 + index, expiring: undefined, keyed, operator },
    { from: 'processing', key, time: MADE_AT + DAY_MS, expiring: last },
    { from: 'window', key, start: index, end: last + 1000, value: ids },
  ];
}

for (const format of FORMATS) {
  test(`the checkpoint of format ${format} has bases, segments, operator state and in-flight records`, async (t) => {
    const rig = rigWith(t, 'storage', format);
    const [key] = checkpointsInUse(await rig.ledger())
      .values()
      .toArray()
      .sort()
      .reverse();
    const { parts } = await readCheckpoint(rig.store, key);
    assert.ok(parts.every(({ bases, segments, extras }) => bases.length > 0 && segments.length > 0 && extras));
    assert.ok(parts.some(({ inFlightFor }) => inFlightFor.length > 0));
  });
}

for (const [format, fixture] of FORMATS.flatMap((format) => [
  [format, 'storage'],
  [format, 'savepoint'],
])) {
  for (const backend of ['rocksdb', 'hashmap']) {
    test(`every value of the ${fixture} of format ${format} is restored into ${backend}`, async (t) => {
      const rig = rigWith(t, fixture, format);
      const launch = await start(rig, fixture, { state: { backend } });
      assert.equal(launch.report.phase, 'Running', launch.report.problem?.message);
      // This one is aligned, so the records that were in flight have been processed after it.
      await launch.stop();
      rig.clock = { now: () => MADE_AT + DAY_MS + 1 };
      const next = await start(rig, 'storage', { state: { backend } });
      await rig.until(() => next.hasEnded || rig.sink.written >= KEYS.length);
      rig.clock.now = () => MADE_AT + 3 * DAY_MS;
      rig.log.ended = true;
      assert.equal(await next.reaches(), 'Finished', next.report.problem?.message);

      const results = rig.sink.results.map(({ hex }) => deserialize(Buffer.from(hex, 'hex')));
      const resultsOf = (key) =>
        results.filter((result) => `${result.key}` === `${key}`).sort((a, b) => a.from.localeCompare(b.from));
      assert.deepEqual(KEYS.map(resultsOf), KEYS.map(expected));
      assert.equal(results.length, 3 * KEYS.length);
    });
  }
}

for (const [fixture, pattern] of [
  ['storage', 'ledger/*.json'],
  ['storage', 'checkpoints/**/*.json'],
  ['savepoint', 'savepoint.json'],
]) {
  test(`a newer format of ${pattern} is refused by name`, async (t) => {
    const rig = rigWith(t, fixture);
    for (const file of globSync(pattern, { cwd: join(rig.folder, fixture) })) {
      const path = join(rig.folder, fixture, file);
      writeFileSync(path, readFileSync(path, 'utf8').replace(/"format":\d+,/, `"format":${NEWER},`));
    }
    const launch = await standby(rig, fixture);
    assert.equal(await launch.reaches('Standby'), 'Refused');
    assert.match(launch.report.problem.message, new RegExp(`\\.json has format version ${NEWER}, .*use a newer Weir`));
  });
}

test('a newer format of a segment is refused by name', async (t) => {
  const { folder } = rigWith(t, 'savepoint');
  const [path] = globSync('**/*.seg', { cwd: folder }).map((file) => join(folder, file));
  writeFileSync(path, readFileSync(path).fill(NEWER, 'WEIRSEG'.length, 'WEIRSEG'.length + 1));
  await assert.rejects(readSegment(path, { from: 0, to: 128 }, assert.fail), new RegExp(`has format version ${NEWER}`));
});
