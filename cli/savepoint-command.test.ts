import assert from 'node:assert/strict';
import { readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { folderWith } from '../test/folder-with.ts';
import { assertExactlyOnce, CUSTOMERS, makeOrders } from '../test/totals.ts';
import { committed, deliver, eventually, jsonLines, weir } from '../test/weir-process.ts';

const TOTALS = readFileSync(new URL('../examples/totals.ts', import.meta.url), 'utf8');
const TIMED = `
  import { defineJob, files } from 'weir';
  export default defineJob((job) => {
    job
      .source('orders', files.source({ path: 'in', follow: true }), { eventTime: (order) => order.id })
      .keyBy((order) => order.customer)
      .process('waiting', (state) => {
        const amounts = state.map('amounts');
        return {
          onRecord(order, ctx) {
            amounts.put(order.id, 2n ** 70n + BigInt(order.amount));
            ctx.timers.onEventTime(1e9);
            ctx.emit('seen');
          },
          onTimer: (_time, ctx) => ctx.emit('fired'),
        };
      })
      .sink('out', files.sink({ path: job.param('out') }));
  });`;

function project(t, files, orders) {
  const folder = folderWith(t, { 'in/0.jsonl': jsonLines(makeOrders(0, orders)), ...files });
  const call = (line) => weir(t, folder, line.split(' '));
  const expect = async (exitCode, process) => {
    const ended = await (typeof process === 'string' ? call(process) : process);
    assert.equal(ended.exitCode, exitCode, ended.stderr);
    return ended;
  };
  const results = (out) => committed(join(folder, out));
  return {
    folder,
    expect,
    results,
    run: (line) => call(`run ${line} --port 0 --param in=in -D spec.checkpoint.interval=200ms`),
    awaitResults: (out, count) => eventually(t, () => assert.equal(results(out).length, count)),
  };
}

test('a savepoint of a running job is moved, read, and started from by a second job', async (t) => {
  const files = { 'job.ts': TOTALS, 'renamed.ts': TOTALS.replace("process('totals'", "process('sums'") };
  const { folder, run, expect, results, awaitResults } = project(t, files, 200);
  const first = run('job.ts --state-dir one --param out=out1 -p 2');
  await awaitResults('out1', 200);
  assert.equal((await expect(0, 'savepoint --state-dir one --to saved')).stdout, join(folder, 'saved'));
  assert.match((await expect(2, 'savepoint --state-dir one --to saved')).stderr, /already holds something/);
  assert.match((await expect(0, 'stop --state-dir one')).stdout, /checkpoints\/1\/\d+\.json$/);
  await expect(0, first);
  assert.match((await expect(2, 'stop --state-dir one')).stderr, /No weir run is using/);
  rmSync(join(folder, 'one'), { recursive: true });
  renameSync(join(folder, 'saved'), join(folder, 'moved'));

  const rows = (await expect(0, 'state dump moved --uid totals --state total')).stdout.split('\n').map(JSON.parse);
  const totals = new Map(
    results('out1')
      .sort((a, b) => a.order - b.order)
      .map(({ customer, total }) => [customer, total]),
  );
  assert.equal(rows.length, CUSTOMERS);
  assert.deepEqual(new Map(rows.map(({ key, value }) => [key, value])), totals);
  assert.match((await expect(0, 'state list moved')).stdout, /^totals +total +value +0 +-$/m);
  assert.match((await expect(2, 'state dump moved --uid sums --state total')).stderr, /Steps with state: "totals"/);
  assert.match((await expect(2, 'state list saved')).stderr, /no complete savepoint/);

  const refused = await expect(1, run('renamed.ts --state-dir two --param out=out2 --from-savepoint moved'));
  assert.equal(refused.stderr.match(/"total" of step "totals"/g).length, 1, refused.stderr);
  for (const sent of [200, 400]) {
    deliver(join(folder, 'in'), `${sent}.jsonl`, makeOrders(sent, 200));
    const second = run('job.ts --state-dir two --param out=out2 --from-savepoint moved -D spec.state.backend=hashmap');
    await awaitResults('out2', sent);
    await expect(0, 'stop --state-dir two');
    await expect(0, second);
  }
  const all = [...results('out1'), ...results('out2')].sort((a, b) => a.order - b.order);
  assertExactlyOnce(makeOrders(0, 600), all);

  deliver(join(folder, 'in'), '600.jsonl', makeOrders(600, 1));
  const renamed = run('renamed.ts --state-dir two --param out=out3 --allow-non-restored-state');
  await awaitResults('out3', 1);
  assert.equal(results('out3')[0].total, makeOrders(600, 1)[0].amount);
  await expect(0, 'stop --state-dir two');
  await expect(0, renamed);
});

test('a stop keeps timers, also in a savepoint of the stopped job, and a drain fires them', async (t) => {
  const { folder, run, expect, results, awaitResults } = project(t, { 'job.ts': TIMED }, 1);
  const stopped = run('job.ts --state-dir state --param out=out');
  await awaitResults('out', 1);
  await expect(0, 'stop --state-dir state');
  await expect(0, stopped);
  assert.deepEqual(results('out'), ['seen']);
  renameSync(join(folder, 'state'), join(folder, 'elsewhere'));
  await expect(0, 'savepoint --state-dir elsewhere --to saved');
  const { stdout } = await expect(0, 'state dump saved --uid waiting --state amounts');
  assert.equal(stdout, '{"key":"customer-0","value":[[0,1180591620717411303425]]}');

  deliver(join(folder, 'in'), '1.jsonl', makeOrders(1, 1));
  const drained = run('job.ts --state-dir new --param out=out --from-savepoint saved --watch');
  await awaitResults('out', 2);
  await expect(0, 'stop --drain --state-dir new');
  await expect(0, drained);
  assert.deepEqual(results('out').sort(), ['fired', 'fired', 'seen', 'seen']);
  assert.equal(JSON.parse((await expect(0, 'status --state-dir new --json')).stdout).status.phase, 'Finished');
});
