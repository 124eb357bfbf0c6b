import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { Ledger } from '../runtime/checkpoint/ledger.ts';
import { openStore } from '../runtime/storage/open-store.ts';
import { folderWith } from '../test/folder-with.ts';
import { committed, deliver, eventually, jsonLines, statusWhere, weir } from '../test/weir-process.ts';

const job = (options = '', more = '') => `import { defineJob, files } from 'weir';
export default defineJob((job) => {
  const orders = job.source('orders', files.source({ path: 'in', ${options} }));
  ${more}
  orders.keyBy((order) => order.key)
    .process('count', (state) => {
      const count = state.value('count');
      return { onRecord(order, ctx) {
        count.update((count.value() ?? 0) + 1);
        ctx.emit({ ...order, count: count.value() });
      } };
    })
    .map((order) => { if (order.poison) throw new Error('boom'); return order; }).named('check')
    .sink('out', files.sink({ path: 'out' }));
});`;

const RUN = ['run', 'job.ts', '--state-dir', 'state', '--port', '0'];
const HERE = ['--state-dir', 'state'];

async function succeed(t, cwd, args) {
  const { exitCode, stdout, stderr } = await weir(t, cwd, args);
  assert.equal(exitCode, 0, stderr);
  return stdout;
}

async function timelineOf(cwd, type) {
  const { timeline } = await new Ledger(await openStore({ url: join(cwd, 'state/storage/default/job') })).read();
  return timeline.filter((entry) => entry.type === type).map(({ message }) => message);
}

test('a failed job names the record behind a keyBy, and skips exactly that one', async (t) => {
  // It lies beyond the first records, which always carry their position.
  const orders = Array.from({ length: 12_000 }, (_, id) => ({ id, key: id % 7, poison: id === 11_000 }));
  const cwd = folderWith(t, { 'job.ts': job(), 'in/a.jsonl': jsonLines(orders) });
  const first = await weir(t, cwd, [...RUN, '-p', '2']);
  assert.equal(first.exitCode, 1);
  assert.match(
    first.stderr,
    /a\.jsonl line 11001 from source "orders": step "count", key 3: step "check" \(#2\): boom/,
  );
  assert.equal(JSON.parse(await succeed(t, cwd, ['skip', ...HERE, '--json'])).state, 'Waiting');
  await succeed(t, cwd, [...RUN, '-p', '2']);
  const ids = committed(join(cwd, 'out')).map(({ id }) => id);
  assert.deepEqual(
    ids.sort((a, b) => a - b),
    orders.flatMap(({ id, poison }) => (poison ? [] : id)),
  );
  assert.match((await timelineOf(cwd, 'RecordSkipped')).join(), /^Skipped .*a\.jsonl line 11001 from source "orders"$/);
  assert.match((await weir(t, cwd, ['skip', ...HERE])).stderr, /not failing on a record/);
});

test('a job that keeps failing is taken past each bad record, and then back to a savepoint', async (t) => {
  const lines = '{"key":"a","id":1}\n{"key":\n{"key":"a","id":2}\nnor this\n{"key":"a","id":3}\n';
  const cwd = folderWith(t, { 'job.ts': job('follow: true'), 'in/a.jsonl': lines });
  const state = join(cwd, 'state');
  const output = () =>
    committed(join(cwd, 'out'))
      .map(({ id, count }) => `${id}:${count}`)
      .sort();
  const run = weir(t, cwd, [...RUN, '--watch', '-D', 'spec.checkpoint.interval=200ms']);
  for (const line of [2, 4]) {
    await statusWhere(t, state, ({ repair }) => repair?.failingRecord?.position.endsWith(`line ${line}`));
    assert.equal(JSON.parse(await succeed(t, cwd, ['skip', ...HERE, '--json'])).state, 'Accepted');
  }
  await eventually(t, () => assert.deepEqual(output(), ['1:1', '2:2', '3:3']));

  await succeed(t, cwd, ['savepoint', ...HERE, '--to', 'saved']);
  deliver(join(cwd, 'in'), 'b.jsonl', [{ key: 'a', id: 4 }]);
  await eventually(t, () => assert.equal(output().length, 4));
  const asked = await weir(t, cwd, ['restore', ...HERE, '--savepoint', 'saved']);
  assert.equal(asked.exitCode, 2);
  assert.match(asked.stderr, /output will repeat.*orders b\.jsonl: from the start to the end of line 1.*add --yes/s);
  await succeed(t, cwd, ['restore', ...HERE, '--savepoint', 'saved', '--yes']);
  await eventually(t, () => assert.deepEqual(output(), ['1:1', '2:2', '3:3', '4:4', '4:4']));
  assert.equal((await timelineOf(cwd, 'RecordSkipped')).length, 2);
  assert.match((await timelineOf(cwd, 'RepairRequested')).at(-1), /go back to .*saved$/);
  run.kill('SIGTERM');
  assert.equal((await run).exitCode, 0);
});

test('a finished job goes back to a retained checkpoint, once', async (t) => {
  const cwd = folderWith(t, { 'job.ts': job(), 'in/a.jsonl': jsonLines([{ key: 'a' }]) });
  const run = () => succeed(t, cwd, [...RUN, '-D', 'spec.checkpoint.retained=5']);
  await run();
  const { id } = JSON.parse(await succeed(t, cwd, ['restore', ...HERE, '--json'])).at(-1);
  assert.match((await weir(t, cwd, ['restore', ...HERE, '--checkpoint', '99'])).stderr, /99 is not retained/);
  await succeed(t, cwd, ['restore', ...HERE, '--checkpoint', `${id}`, '--yes']);
  deliver(join(cwd, 'in'), 'b.jsonl', [{ key: 'a' }]);
  await run();
  await run();
  assert.deepEqual(
    committed(join(cwd, 'out'))
      .map(({ count }) => count)
      .sort(),
    [1, 2],
  );
  assert.equal((await timelineOf(cwd, 'Rewound')).length, 1);
});

test('lines that cannot be read go to the dead letters', async (t) => {
  const cwd = folderWith(t, {
    'job.ts': job("deadLetter: 'bad'", "orders.sideOutput('bad').sink('dead', files.sink({ path: 'dead' }));"),
    'in/a.jsonl': Buffer.from('{"key":1}\n{oops\n\xff\xfe\n{"key":1}\n', 'latin1'),
  });
  await succeed(t, cwd, RUN);
  assert.deepEqual(
    committed(join(cwd, 'out')).map(({ count }) => count),
    [1, 2],
  );
  assert.deepEqual(
    committed(join(cwd, 'dead')).map(({ position, data, encoding }) => [position.slice(-6), data, encoding]),
    [
      ['line 2', '{oops', 'utf8'],
      ['line 3', '//4=', 'base64'],
    ],
  );
});
