import assert from 'node:assert/strict';
import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { type TestContext, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { FilesRig, linesOf, testFilesSource } from '../../../test/files-connector-contract.ts';
import { folderWith } from '../../../test/folder-with.ts';
import { json } from '../../formats/json.ts';
import { openStore } from '../../storage/open-store.ts';
import { FileCursor, MAX_LINE_BYTES, UNREAD } from './file-cursor.ts';
import { files } from './index.ts';
import { ownerOf } from './ownership.ts';

const rigIn = async (t: TestContext, folder: string) => new FilesRig(t, await openStore({ url: folder }));
const rigWith = (t: TestContext, contents = {}) => rigIn(t, folderWith(t, contents));

testFilesSource(rigWith);

test('any file reads the same whatever the block size, and wherever it is resumed', async () => {
  const line = fc.record({
    value: fc.string({ unit: 'grapheme' }),
    blanks: fc.array(fc.constantFrom('\n', '\r\n', ' \t\n'), { maxLength: 2 }),
    end: fc.constantFrom('\n', '\r\n'),
  });
  const shape = fc.record({
    bom: fc.boolean(),
    trim: fc.boolean(),
    asText: fc.boolean(),
    touched: fc.boolean(),
    take: fc.integer({ min: 1, max: 4 }),
  });
  const property = fc.asyncProperty(
    fc.array(line),
    shape,
    fc.integer({ min: 1, max: 60 }),
    async (lines, how, blockBytes) => {
      const text = lines.map(({ value, blanks, end }) => blanks.join('') + JSON.stringify(value) + end).join('');
      const bytes = Buffer.from((how.bom ? '\uFEFF' : '') + (how.trim ? text.trimEnd() : text));
      const store = { read: async (_, start, length) => bytes.subarray(start, start + length) };
      const format = how.asText ? json : { ...json, decodeText: undefined };
      const seen = [];
      let position = UNREAD;
      for (let run = 0; !position.finished; run++) {
        const file = { key: 'f', size: bytes.length, version: how.touched ? `v${run}` : 'v' };
        const cursor = new FileCursor({ path: '', store, blockBytes }, file, position, format);
        for (const from = position; position === from; ) {
          const batch = await cursor.next();
          seen.push(...batch.records.slice(0, how.take).map((record, index) => [record, batch.locate(index)]));
          position = batch.records.length >= how.take ? batch.positionAfter(how.take - 1) : batch.position;
        }
      }
      let number = 0;
      const expected = lines.map(({ value, blanks }) => {
        number += blanks.length + 1;
        return [value, `/f line ${number}`];
      });
      assert.deepEqual(seen, expected);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('names the line that is not UTF-8, or too long', async (t) => {
  const latin1 = await rigWith(t, { a: Buffer.from('"a"\n"café"\n', 'latin1') });
  await assert.rejects(latin1.readAll(), /a line 2: .*not valid UTF-8/);
  const lineOf = (bytes) => `"${'x'.repeat(bytes - 2)}"\n`;
  const longest = await rigWith(t, { a: `1\n${lineOf(MAX_LINE_BYTES)}` });
  assert.equal((await longest.readAll())[1].length, 32 * 2 ** 20 - 2);
  const long = await rigWith(t, { a: `1\n${lineOf(3e6)}${lineOf(MAX_LINE_BYTES + 1)}` });
  await assert.rejects(long.readAll(), /a line 3: the line is longer than the limit of 32 MiB/);
});

test('says what a file must be when it is not JSON Lines', async (t) => {
  const others = ['[\n{"a":1}\n]', '{\n  "a": 1\n}', 'a,b\n1,2', '{"a":1}\r{"a":2}\r', gzipSync('{"a":1}')];
  for (const a of [...others, Buffer.from('\uFEFF{"a":1}', 'utf16le')]) {
    await assert.rejects(
      (await rigWith(t, { a })).readAll(),
      /a line 1: .*UTF-8, uncompressed, with one whole JSON value on each line/s,
    );
  }
});

test('reads what is added to a finished file, unless it lengthens the last line', async (t) => {
  const rig = await rigWith(t, { a: '1\n2' });
  assert.deepEqual(await rig.readAll(), [1, 2]);
  await rig.put({ a: '1\n23\n' });
  await assert.rejects(rig.readAll(), /was replaced/);
  await rig.put({ a: '1\n2\n3\n' });
  assert.deepEqual(await rig.readAll(), [3]);
});

test('passes over a file that is removed unread, with a warning', async (t) => {
  const rig = await rigWith(t, { a: 'oops', b: '1' });
  await assert.rejects(rig.readAll(), /a line 1/);
  await rig.store.delete(['a']);
  assert.deepEqual(await rig.readAll(), [1]);
  assert.match(rig.warnings.join(), /a was removed before/);
});

test('follows links, and does not take a vanished folder for deleted files', async (t) => {
  const folder = folderWith(t, { '..data/a': '1' });
  symlinkSync('..data/a', join(folder, 'a'));
  const rig = await rigIn(t, folder);
  const { records, readUntil } = await rig.open({ follow: true });
  assert.deepEqual(await readUntil(() => records.length > 0), [1]);
  rmSync(folder, { recursive: true });
  await assert.rejects(readUntil(), /ENOENT/);
  assert.ok(rig.positions.has('a'));
});

test('every record is read once across changes of parallelism', async (t) => {
  const all = Array.from({ length: 7 }, (_, file) => Array.from({ length: 9000 }, (_, n) => file * 9000 + n));
  const rig = await rigWith(t, Object.fromEntries(all.map((records, file) => [`part-${file}`, linesOf(...records)])));
  const seen = [];
  for (const [parallelism, quota] of [
    [2, 10_000],
    [5, 1],
    [3, Infinity],
  ]) {
    const workers = Array.from({ length: parallelism }, (_, workerIndex) => rig.open({}, { workerIndex, parallelism }));
    for (const { records, readUntil } of await Promise.all(workers)) {
      seen.push(await readUntil(() => records.length >= quota));
    }
  }
  assert.deepEqual(
    seen.flat().sort((a, b) => a - b),
    all.flat(),
  );
});

test('counted names are shared exactly, and others nearly', () => {
  const shares = (names: string[], workers: number) =>
    Array.from({ length: workers }, (_, worker) => names.filter((name) => ownerOf(name, workers) === worker).length);
  const named = (count: number, name: (n: number) => string) => Array.from({ length: count }, (_, n) => name(n));
  assert.deepEqual(shares(['a.jsonl', 'b.jsonl'], 2), [1, 1]);
  assert.deepEqual(
    shares(
      named(12, (n) => `part-${n}.jsonl`),
      4,
    ),
    [3, 3, 3, 3],
  );
  assert.ok(
    shares(
      named(1000, (n) => `${1.7e12 + n * 60_000}.jsonl`),
      4,
    ).every((share) => share > 200),
  );
});

test('refuses a missing path, an unknown format or a wrong option when the job is defined', () => {
  assert.throws(() => files.source({ path: '' }), /files.source needs a path/);
  assert.throws(() => files.source({ path: 'in', format: 'xml' }), /format must be 'json'/);
  assert.throws(() => files.source('in'), /files.source: the options must be an object/);
  assert.throws(() => files.source({ path: 'in', folow: true }), /there is no option "folow"/);
  assert.throws(() => files.source({ path: 'in', follow: 'false' }), /must be true or false, and not 'false'/);
  assert.throws(() => files.sink({ path: 'out', fromat: 'csv' }), /there is no option "fromat"/);
});
