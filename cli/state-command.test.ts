import assert from 'node:assert/strict';
import { globSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { folderWith } from '../test/folder-with.ts';
import { committed, deliver, weir } from '../test/weir-process.ts';

const job = (uid, name) => `import { defineJob, files } from 'weir';
export default defineJob((job) => {
  job.source('orders', files.source({ path: 'in' })).keyBy((order) => order.customer)
    .process('${uid}', (state) => {
      const total = state.value('${name}');
      const seen = state.list('seen');
      return { onRecord(order, ctx) {
        total.update((total.value() ?? 0) + order.amount);
        seen.add(order.amount);
        ctx.emit({ customer: ctx.key, total: total.value(), seen: seen.get() });
      } };
    }).sink('out', files.sink({ path: job.param('out') }));
});`;

const SCRIPT = `import { readSavepoint } from 'weir/state';
const [from, to]: string[] = process.argv.slice(2);
await (await readSavepoint(from)).edit()
  .change<number>('totals', 'total', (total, { key }) => (key === 'bob' ? undefined : total * 100))
  .bootstrap('totals', 'total', [{ key: 'cy', value: 7 }])
  .renameState('totals', 'total', 'cents')
  .renameStep('totals', 'sums')
  .write(to);`;

test('a script turns a savepoint into another, which the tools compare and a job restores', async (t) => {
  const cwd = folderWith(t, { 'v1.ts': job('totals', 'total'), 'v2.ts': job('sums', 'cents'), 'fix.ts': SCRIPT });
  const run = async (...args) => {
    const { exitCode, stdout, stderr } = await weir(t, cwd, args);
    assert.equal(exitCode, 0, stderr);
    return stdout;
  };
  const orders = (amounts) => amounts.map(([customer, amount]) => ({ customer, amount }));
  const contents = () =>
    globSync(join(cwd, 'a/**')).map((path) => [path, statSync(path).isFile() && readFileSync(path)]);
  deliver(
    join(cwd, 'in'),
    '1.jsonl',
    orders([
      ['ann', 1],
      ['bob', 2],
      ['ann', 3],
    ]),
  );
  await run('run', 'v1.ts', '--state-dir', 'one', '-p', '2', '--port', '0', '--param', 'out=out1');
  await run('savepoint', '--state-dir', 'one', '--to', 'a');
  const original = contents();
  await run('state', 'run', 'fix.ts', 'a', 'b');
  assert.deepEqual(contents(), original);

  const { states } = JSON.parse(await run('state', 'summary', 'a', '--json', '--top', '1'));
  assert.deepEqual(
    states.map(({ name, keys, entries }) => [name, keys, entries]),
    [
      ['seen', 2, 3],
      ['total', 2, 2],
    ],
  );
  assert.deepEqual(
    states[0].largest.map(({ key, entries }) => [key, entries]),
    [['ann', 2]],
  );
  assert.deepEqual((await run('state', 'diff', 'a', 'b', '--state', 'cents')).split('\n').sort(), [
    '+ sums cents "ann": 400',
    '+ sums cents "cy": 7',
  ]);

  deliver(
    join(cwd, 'in'),
    '2.jsonl',
    orders([
      ['ann', 5],
      ['bob', 5],
      ['cy', 5],
    ]),
  );
  await run('run', 'v2.ts', '--state-dir', 'two', '--port', '0', '--from-savepoint', 'b', '--param', 'out=out2');
  assert.deepEqual(committed(join(cwd, 'out2')), [
    { customer: 'ann', total: 405, seen: [1, 3, 5] },
    { customer: 'bob', total: 5, seen: [2, 5] },
    { customer: 'cy', total: 12, seen: [5] },
  ]);
});
