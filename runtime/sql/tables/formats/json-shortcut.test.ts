import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { parseScript } from '../../syntax/script-syntax.ts';
import { jsonParser, jsonRowReader } from './json-reader.ts';
import { jsonShortcut } from './json-shortcut.ts';

const COLUMNS = `i INT, l BIGINT, y TINYINT, s STRING, m DECIMAL(5, 2), d DOUBLE, b BOOLEAN, t TIMESTAMP(3),
  z TIMESTAMP_LTZ(0), \`é"\` DATE, a ARRAY<BIGINT>, r ROW<i INT, s STRING, r ROW<m DECIMAL(30, 2)>>`;
const [{ columns }] = parseScript(`CREATE TABLE t (${COLUMNS}) WITH ('a' = 'b')`, () => undefined);
const FIELDS = columns.map(({ name, type }) => ({ name: name.text, type }));

const SCALARS = [
  ...'null true false 0 -0 7 -128 128 2147483648 9007199254740993 123456789012345678.25 1.50 -1.5e-1 1.25E+1'.split(
    ' ',
  ),
  ...['', 'a b!#', 'é😀', 'a"\\\n', '12', 'true', '2024-02-29', '2023-02-29'].map((text) => JSON.stringify(text)),
  ...['', '.', '.5', '.123456789', '.1234567890', 'Z', '.25Z', '+01:00'].map((end) => `"2024-02-29 23:59:58${end}"`),
  ...['"2023-02-29 00:00:00"', '"2024-02-29T00:00:00"', '"1969-12-31 24:00:00"', '"0001-01-01 00:00:00.001"'],
  '"\\u00e9"',
];
const NAMES = [...FIELDS.map(({ name }) => JSON.stringify(name)), '"ii"', '""', '"\\u0069"'];
const space = fc.constantFrom('', '', '', ' ');
const { object } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 2 }, { weight: 5, arbitrary: fc.constantFrom(...SCALARS) }, tie('object'), tie('array')),
  array: fc.array(tie('value'), { maxLength: 2 }).map((items) => `[${items}]`),
  member: fc.tuple(space, fc.constantFrom(...NAMES), fc.constant(':'), space, tie('value')).map((all) => all.join('')),
  object: fc.array(tie('member'), { maxLength: 3 }).map((members) => `{${members}}`),
}));
const damaged = fc
  .tuple(object, fc.nat(), fc.nat(2), fc.constantFrom('', ...'0,"\\{}[]:.-e\t\0x'))
  .map(([text, at, cut, added]) => text.slice(0, at % text.length) + added + text.slice((at % text.length) + cut));
const samples = await fc.sample(fc.oneof(object, damaged), { seed: 1, numRuns: 15_000 });
const records = samples.filter((text) => text.isWellFormed());

const READINGS = {
  'all columns': [FIELDS, {}],
  leniently: [FIELDS, { lenient: true }],
  'some columns and fields': [
    FIELDS.map((field, index) => (index % 2 ? field : undefined)),
    { separator: 'T', unused: new Set([FIELDS.at(-1).type.fields[1]]) },
  ],
  'a column that must be there': [[FIELDS[3]], { failOnMissing: true }],
};

for (const [name, [fields, options]] of Object.entries(READINGS)) {
  test(`the shortcut gives just what the parser gives: ${name}`, () => {
    const reading = { separator: ' ', ...options };
    const { record: shortcut, lines } = jsonShortcut(FIELDS, fields, reading);
    const parse = jsonParser(fields, jsonRowReader(fields, reading));
    const taken = records.filter((text) => shortcut(text) !== undefined);
    for (const text of taken) assert.deepEqual(shortcut(text), parse(text), text);
    const some = taken.slice(0, 400);
    assert.deepEqual(lines(Buffer.from(some.join('\r\n'))), some.map(parse));
    for (const text of records.filter((one) => one !== '' && shortcut(one) === undefined).slice(0, 2000))
      assert.equal(lines(Buffer.from(`${taken[0]}\n${text}\n`)), undefined, text);
    assert.ok(taken.length > 400, `it took only ${taken.length} records`);
  });
}

test('the shortcut takes any order, unknown members, escapes and spaces', () => {
  const [i, , , s] = FIELDS;
  const read = jsonShortcut(FIELDS, [i, s], { separator: ' ' }).record;
  assert.deepEqual(read('{"x": [1, {"i": "\\n"}], "s": "é\\"", "y": -1.5e3, "i": 4}'), [4, 'é"']);
});
