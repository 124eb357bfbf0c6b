import assert from 'node:assert/strict';
import { test } from 'node:test';
import { folderWith } from '../../test/folder-with.ts';
import { inserts, readAll, textIn, writeAll } from '../../test/tables.ts';
import { csv, files, kafka } from '../sdk/index.ts';

const read = async (t, data, format = 'csv') =>
  (await readAll(t, files.source({ path: folderWith(t, { data }), format }))).records;

test('reads what spreadsheets export', async (t) => {
  for (const delimiter of [',', ';', '\t', '|']) {
    const text = '\uFEFFid~"na,me"\r\n1~"a ""b""\r\n\r\nc"\r\n\r\n~\r\n  \r\n2~5" disk'.replaceAll('~', delimiter);
    assert.deepEqual(await read(t, text), [
      { id: '1', 'na,me': 'a "b"\r\n\r\nc' },
      { id: '2', 'na,me': '5" disk' },
    ]);
  }
});

test('reads padded fields, blank rows above the header and columns that are empty', async (t) => {
  for (const text of ['a, b\n1,  "x, y"\n', ',\n\n;;\na,b\n1,"x, y"', 'a,b,\n1,"x, y",\n', 'a;;b;;\n1;;x, y;;\n']) {
    assert.deepEqual(await read(t, text), [{ a: '1', b: 'x, y' }], text);
  }
  assert.deepEqual(await read(t, 'a,b\n1, 2'), [{ a: '1', b: ' 2' }]);
  assert.deepEqual(await read(t, ',a\n0,1'), [{ '': '0', a: '1' }]);
});

test('bytes that are not UTF-8 make a dead letter of their whole row, and never of the header', async (t) => {
  const readLatin1 = (text) => {
    const path = folderWith(t, { data: Buffer.from(text, 'latin1') });
    return readAll(t, files.source({ path, format: 'csv' }), { passesUnreadable: true });
  };
  const row = '1,"to\nKöln\nby train"';
  const [{ letter }, ...rest] = (await readLatin1(`a,b\n${row}\n2,x\n`)).records;
  assert.match(letter.position, /line 2$/);
  assert.equal(Buffer.from(letter.data, 'base64').toString('latin1'), row);
  assert.deepEqual(rest, [{ a: '2', b: 'x' }]);
  await assert.rejects(readLatin1('Straße,b\n1,2\n3,4\n'), /line 1.*the header is not valid UTF-8/);
});

test('names the cause of what it cannot read', async (t) => {
  for (const [data, message] of [
    ['a,b\n1,2\n3\n', /line 3: not valid csv: the row has 1 fields, but there are 2 columns/],
    ['a,a\n', /two columns are named "a"/],
    ['a;b,c\n', /holds both "," and ";"/],
    ['sep=;\na;b\n', /remove the line "sep=;"/],
    ['a,b\r1,2\r', /CR alone/],
    ['a\n"x"y\n', /line 2.*text follows the closing quote/],
    [Buffer.from('\uFEFFa,b\n1,2\n', 'utf16le'), /line 1.*Save the file as UTF-8/],
    [Buffer.from('a,b\n1,2', 'utf16le'), /line 1.*save the file as UTF-8/],
    ['Sales\na,b\n1,2\n', /line 2.*no title above it/],
    ['Sales,\na,b\n1,2\n', /line 2.*column 2 has a value but no name.*no title above it/],
    ['Sales;;\n;;\na;b;c\n1;2;3\n', /line 3.*no title above it/],
    ['a,b\n1,2\n\uFEFFa,b\n3,4\n', /line 3.*repeats the header/],
    [Buffer.from('a\nKöln\n', 'latin1'), /line 2.*not valid UTF-8/],
  ]) {
    await assert.rejects(read(t, data), message);
  }
  assert.deepEqual(await read(t, 'a;b,c\n1;2,5', csv({ delimiter: ';' })), [{ a: '1', 'b,c': '2,5' }]);
  assert.throws(() => kafka.source({ brokers: '127.0.0.1:1', topic: 'a', format: 'csv' }), /header: false, columns/);
});

test('carries on in the middle of a file whose fields hold line breaks', async (t) => {
  const records = Array.from({ length: 5000 }, (_, id) => ({
    id: String(id),
    text: 'line\n'.repeat(id === 2500 ? 300_000 : id % 4),
  }));
  const path = folderWith(t);
  await writeAll(t, files.sink({ path, format: 'csv' }), inserts(records));
  const seen = [];
  let runs = 0;
  for (let restored = new Map(); seen.length < records.length; runs++) {
    const run = await readAll(t, files.source({ path, format: 'csv' }), { limit: 1, restored });
    seen.push(...run.records);
    restored = run.positions;
  }
  assert.ok(runs > 3);
  assert.deepEqual(seen, records);
});

test('writes a header in each file, and refuses a field that it has no column for', async (t) => {
  const path = folderWith(t);
  const sink = files.sink({ path, format: 'csv' });
  await writeAll(t, sink, inserts([{ a: new Date(0), b: { c: 1n } }, {}]));
  assert.equal(textIn(path), 'a,b\n1970-01-01T00:00:00.000Z,"{""c"":1}"\n"",\n');
  await assert.rejects(writeAll(t, sink, inserts([{ c: 1 }])), /no field "c": list them all/);
});

test('carries row kinds through Debezium JSON', async (t) => {
  const options = { path: folderWith(t), format: 'debezium-json' };
  await writeAll(t, files.sink(options), [
    ['+U', { id: 2n ** 60n }],
    ['-U', { id: 1 }],
  ]);
  assert.deepEqual((await readAll(t, files.source(options))).changes, [
    ['+I', { id: 2n ** 60n }],
    ['-D', { id: 1 }],
  ]);
});
