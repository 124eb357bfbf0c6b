import assert from 'node:assert/strict';
import { globSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { folderWith } from '../../test/folder-with.ts';
import { differences } from '../savepoint/diff.ts';
import { openSavepoint } from '../savepoint/savepoint.ts';
import { summarise } from '../savepoint/summary.ts';
import { newSavepoint, readSavepoint } from './state-tools.ts';

const LONG = 'k'.repeat(5000);
const ROWS = {
  value: [
    { key: 1, value: new Date(5) },
    { key: '1', value: 2n ** 70n },
    { key: LONG, value: 'long' },
  ],
  list: [{ key: ['a', 1], value: [3, 1, 2] }],
  map: [
    {
      key: 'a',
      value: [
        ['x', 1],
        ['y', 2],
      ],
    },
  ],
  timers: [
    { key: 'a', value: 10 },
    { key: 'a', value: 20 },
  ],
  'split list': [{ key: 0, value: [1, 2] }],
  broadcast: [
    { key: 'limit', value: 1 },
    { key: 'off', value: 2 },
  ],
};

function everyKind(options) {
  const draft = newSavepoint(options);
  for (const [kind, rows] of Object.entries(ROWS)) draft.bootstrap('step', kind, rows, { kind });
  return draft;
}

async function rowsIn(path, name) {
  const rows = await Array.fromAsync((await readSavepoint(path)).read('step', name));
  return new Set(rows.map(({ key, value }) => ({ key, value })));
}

async function compare(folder, ...paths) {
  const savepoints = await Promise.all(paths.map((path) => openSavepoint(path, {})));
  const found = await Array.fromAsync(differences(savepoints, () => true, folder));
  return new Set(found.map(({ state, change, key, before, after }) => [state, change, key, before, after]));
}

test('every kind of state reads back as it was bootstrapped, whatever the number of key groups', async (t) => {
  const folder = folderWith(t, {});
  const path = await everyKind().write(join(folder, 'a'));
  for (const [kind, rows] of Object.entries(ROWS)) assert.deepEqual(await rowsIn(path, kind), new Set(rows));
  const all = await Array.fromAsync((await readSavepoint(path)).readAll());
  assert.deepEqual(
    new Set(all.map(({ uid, name, key, value }) => ({ uid, name, key, value }))),
    new Set(Object.entries(ROWS).flatMap(([name, rows]) => rows.map((row) => ({ uid: 'step', name, ...row })))),
  );
  const other = await everyKind({ maxParallelism: 7 }).write(join(folder, 'b'));
  assert.deepEqual(await compare(folder, path, other), new Set());
});

test('a list that is longer than a run of the scan is read whole', async (t) => {
  const rows = ['a', 'b', 'c'].map((key) => ({ key, value: Array.from({ length: 3000 }, (_, index) => index) }));
  const draft = newSavepoint({ maxParallelism: 1 }).bootstrap('step', 'list', rows, { kind: 'list' });
  assert.deepEqual(await rowsIn(await draft.write(join(folderWith(t, {}), 'a')), 'list'), new Set(rows));
});

test("a long list's elements are changed in their order, and counted", async (t) => {
  const numbers = Array.from({ length: 3000 }, (_, index) => index);
  const seen = [];
  const path = await newSavepoint()
    .bootstrap('step', 'list', [{ key: 'a', value: numbers }], { kind: 'list' })
    .change('step', 'list', (number) => (seen.push(number) && number > 1000 && number < 2990 ? -number : undefined))
    .bootstrap('step', 'list', [{ key: 'a', value: ['last'] }])
    .write(join(folderWith(t, {}), 'a'));
  const value = [...numbers.slice(1001, 2990).map((number) => -number), 'last'];
  assert.deepEqual(seen, numbers);
  assert.deepEqual(await rowsIn(path, 'list'), new Set([{ key: 'a', value }]));
  const [{ entries }] = await summarise(await openSavepoint(path, {}), 1, folderWith(t, {}));
  assert.equal(entries, value.length);
});

test('edits apply in order, and a comparison finds exactly them', async (t) => {
  const folder = folderWith(t, {});
  const before = await everyKind().write(join(folder, 'a'));
  const after = await (await readSavepoint(before))
    .edit()
    .change('step', 'value', (value, { key }) => (key === LONG ? 'longer' : value), { version: 2 })
    .change('step', 'list', (element) => (element === 1 ? undefined : element))
    .bootstrap('step', 'list', [{ key: ['a', 1], value: [9] }])
    .change('step', 'map', (value, { subKey }) => `${subKey}${value}`)
    .change('step', 'broadcast', (value, { key }) => (key === 'off' ? undefined : value))
    .change('step', 'split list', (element) => -element)
    .drop('step', 'timers')
    .bootstrap('step', 'timers', [{ key: 'a', value: 20 }], { kind: 'timers' })
    .write(join(folder, 'b'));
  assert.equal((await readSavepoint(after)).states[0].version, 2);
  assert.deepEqual(
    await compare(folder, before, after),
    new Set([
      ['value', 'changed', LONG, 'long', 'longer'],
      ['list', 'changed', ['a', 1], [3, 1, 2], [3, 2, 9]],
      [
        'map',
        'changed',
        'a',
        ROWS.map[0].value,
        [
          ['x', 'x1'],
          ['y', 'y2'],
        ],
      ],
      ['broadcast', 'removed', 'off', 2, undefined],
      ['split list', 'changed', 0, [1, 2], [-1, -2]],
      ['timers', 'removed', 'a', 10, undefined],
    ]),
  );
});

test('state that is larger than the cache is changed once for each key', async (t) => {
  const folder = folderWith(t, {});
  const rows = Array.from({ length: 6000 }, (_, key) => ({ key, value: { count: key, padding: 'x'.repeat(3000) } }));
  const path = await newSavepoint()
    .bootstrap('step', 'big', rows)
    .change('step', 'big', ({ count }) => count + 1)
    .write(join(folder, 'a'));
  const read = [...(await rowsIn(path, 'big'))].sort((a, b) => a.key - b.key);
  assert.deepEqual(
    read,
    rows.map(({ key }) => ({ key, value: key + 1 })),
  );
});

test('a bad edit names its cause and leaves no savepoint', async (t) => {
  const folder = folderWith(t, {});
  const source = await readSavepoint(await everyKind().write(join(folder, 'a')));
  assert.throws(() => source.edit().drop('stop'), /no step "stop". Its steps: step/);
  assert.throws(() => source.edit().renameState('step', 'map', 'list'), /already has a state "list"/);
  assert.throws(() => source.edit().bootstrap('step', 'map', [], { kind: 'list' }), /is map state at version 0/);
  await assert.rejects(source.edit().write(join(folder, 'a/inside')), /the source is never touched/);
  await assert.rejects(newSavepoint().write(join(folder, 'a')), /already holds something/);
  const target = join(folder, 'b');
  const attempt = (edit) => edit(source.edit()).write(target);
  await assert.rejects(
    attempt((draft) => draft.change('step', 'map', (value) => value.a.b)),
    /"map" of step "step", key 'a'/,
  );
  await assert.rejects(
    attempt((draft) => draft.change('step', 'map', async (value) => value)),
    /must not be async/,
  );
  await assert.rejects(
    attempt((draft) => draft.bootstrap('step', 'list', [{ key: 1, value: 'ab' }])),
    /must be an array/,
  );
  assert.deepEqual(
    globSync(join(target, '**')).filter((path) => statSync(path).isFile()),
    [],
  );
});
