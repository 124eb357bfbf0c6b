import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { json } from './json.ts';

const decode = (text: string) => json.decode(Buffer.from(text));

test('only integers outside the safe range become bigints', () => {
  assert.deepEqual(decode('[9007199254740991,9007199254740993,-9007199254740993,1e21,"9007199254740993"]'), [
    9007199254740991,
    9007199254740993n,
    -9007199254740993n,
    1e21,
    '9007199254740993',
  ]);
  assert.equal(decode('9'.repeat(400)), 10n ** 400n - 1n);
});

test('an integer of any size is written back digit for digit, wherever it stands', async () => {
  const property = fc.property(fc.bigInt(), fc.string(), (integer, key) => {
    const text = `{"a":[{${JSON.stringify(key)}:${integer}}],"b":0.5}`;
    assert.equal(json.encode(decode(text)), text);
  });
  await fc.assert(property, { seed: 1 });
});

test('writes what plain JSON would lose', () => {
  class Order {
    id = 2n ** 60n;
  }
  const cases = [
    [
      new Map<unknown, unknown>([
        [1, new Set([2n])],
        ['__proto__', 3],
      ]),
      '{"1":[2],"__proto__":3}',
    ],
    [{ a: Buffer.from('hi'), b: new Uint8Array([104, 105]) }, '{"a":"aGk=","b":"aGk="}'],
    [new Float64Array([1.5]), '[1.5]'],
    [new Order(), '{"id":1152921504606846976}'],
    [new RangeError('why'), '{"name":"RangeError","message":"why"}'],
    [{ at: new Date(0), ratio: 0 / 0, unset: undefined }, '{"at":"1970-01-01T00:00:00.000Z","ratio":null}'],
  ];
  for (const [record, text] of cases) assert.equal(json.encode(record), text);
});

test('refuses what it cannot write, and says what', () => {
  const circle: unknown[] = [];
  circle.push(circle, circle);
  assert.throws(() => json.encode(undefined), /type undefined/);
  assert.throws(() => json.encode(Promise.resolve(1)), /the record is a Promise/);
  assert.throws(() => json.encode({ pattern: /x/ }), /"pattern" is a RegExp/);
  assert.throws(() => json.encode(new Map([[{}, 1]])), /keys are objects/);
  assert.throws(
    () =>
      json.encode(
        new Map<unknown, number>([
          [1, 1],
          ['1', 2],
        ]),
      ),
    /two keys/,
  );
  assert.throws(() => json.encode(circle), /contains itself/);
});

test('refuses what it cannot read faithfully', () => {
  assert.throws(() => json.decode(Buffer.from([0x22, 0xff, 0x22])), /not valid UTF-8/);
  assert.throws(() => decode('[1e999]'), /out of range/);
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  assert.equal(json.encode(decode(nested(1000))), nested(1000));
  for (const depth of [1001, 50_000]) assert.throws(() => decode(nested(depth)), /nested over 1000 levels/);
  assert.equal(decode('\uFEFF"\uFFFD"'), '\uFFFD');
});
