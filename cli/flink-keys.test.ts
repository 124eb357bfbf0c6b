import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { stringify } from 'yaml';
import { folderWith } from '../test/folder-with.ts';
import { manifest } from '../test/manifests.ts';
import { committedLines } from '../test/sql-rows.ts';
import { committed, jsonLines, weir } from '../test/weir-process.ts';
import { applyFlinkKeys } from './flink-keys.ts';

const COPY = `import { defineJob, files } from 'weir';
export default defineJob((job) => { job.source('in', files.source({ path: 'in.jsonl' })).sink('out', files.sink({ path: 'out' })); });`;

const apply = (spec, ...keys) => applyFlinkKeys(manifest(spec), { define: keys.map((key) => key.split('=')) });

test('-D overrides both typed fields and Flink keys of the manifest', () => {
  const spec = {
    checkpoint: { interval: '1min' },
    restart: { strategy: 'fixed-delay', attempts: 3 },
    flinkConfiguration: { 'execution.checkpointing.mode': 'AT_LEAST_ONCE' },
  };
  const { document, notices } = apply(
    spec,
    'execution.checkpointing.interval=1s',
    'spec.flinkConfiguration.execution.checkpointing.mode=EXACTLY_ONCE',
    'restart-strategy.fixed-delay.delay=2s',
  );
  assert.deepEqual(document.spec.checkpoint, { interval: '1s', mode: 'exactly-once' });
  assert.deepEqual(document.spec.restart, { strategy: 'fixed-delay', attempts: 3, delay: '2s' });
  assert.deepEqual(notices, []);
  assert.deepEqual(apply(spec, 'restart-strategy.type=none').document.spec.restart, { strategy: 'none' });
});

test('two -D for one field, and a path without its spec., are refused', () => {
  assert.throws(() => apply({}, 'spec.parallelism=2', 'parallelism.default=3'), /conflicts with -D spec.parallelism/);
  assert.throws(() => apply({}, 'checkpoint.interval=1s'), /is spec.checkpoint.interval/);
});

test('weir run takes Flink keys, sets their directory aside and keeps no secret', async (t) => {
  const cwd = folderWith(t, { 'in.jsonl': jsonLines([{ n: 1 }]) });
  const flinkConfiguration = {
    'state.checkpoints.dir': `file://${cwd}/production`,
    'taskmanager.numberOfTaskSlots': 4,
    's3.secret-key': 'hunter2',
    'execution.checkpointing.timeuot': '1min',
  };
  writeFileSync(join(cwd, 'job.yaml'), stringify(manifest({ job: { code: COPY }, flinkConfiguration })));
  const keys = [
    'execution.checkpointing.interval=200 ms',
    `execution.checkpointing.dir=${cwd}/production`,
    's3.access-key=hunter2',
  ];
  const call = ['run', 'job.yaml', '--state-dir', 'state', '--port', '0', ...keys.map((key) => `-D${key}`)];
  const { exitCode, stderr } = await weir(t, cwd, call);
  assert.equal(exitCode, 0, stderr);
  assert.deepEqual(committed(join(cwd, 'out')), [{ n: 1 }]);
  assert.match(stderr, /state.checkpoints.dir, execution.checkpointing.dir are ignored: weir run sets it aside/);
  assert.match(stderr, /Did you mean execution.checkpointing.timeout/);
  assert.equal(existsSync(join(cwd, 'production')), false);
  const saved = readFileSync(join(cwd, 'state/streamjob.json'), 'utf8');
  assert.equal(JSON.parse(saved).spec.checkpoint.interval, '200 ms');
  assert.doesNotMatch(stderr + saved, /hunter2/);
});

test("table keys reach a SQL job as SET does, and the script's own SET wins", async (t) => {
  const script = `CREATE TABLE a (ms BIGINT) WITH ('connector' = 'filesystem', 'path' = 'in.jsonl', 'format' = 'json');
    CREATE TABLE b (h BIGINT) WITH ('connector' = 'filesystem', 'path' = '\${OUT}', 'format' = 'json');
    INSERT INTO b SELECT HOUR(CAST(TO_TIMESTAMP_LTZ(ms, 3) AS TIMESTAMP)) FROM a;`;
  const own = `SET 'table.local-time-zone' = 'GMT+02:00'; ${script}`;
  const cwd = folderWith(t, { 'in.jsonl': jsonLines([{ ms: 0 }]), 'plain.sql': script, 'own.sql': own });
  const run = (name, key) => weir(t, cwd, ['run', `${name}.sql`, '--port', '0', '--param', `OUT=${name}`, '-D', key]);
  const refused = await run('plain', 'table.local-time-zone=Mars');
  assert.equal(refused.exitCode, 2);
  assert.match(refused.stderr, /the Flink key table.local-time-zone: there is no time zone Mars/);
  for (const [name, h] of Object.entries({ plain: 9, own: 2 })) {
    const { exitCode, stderr } = await run(name, 'table.local-time-zone=Asia/Tokyo');
    assert.equal(exitCode, 0, stderr);
    assert.deepEqual(
      committedLines(join(cwd, name)).map((line) => JSON.parse(line)),
      [{ h }],
    );
  }
});
