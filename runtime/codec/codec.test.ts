import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { ByteReader, ByteWriter, hashBytes, viewOf } from './bytes.ts';
import { keyEnd, keyGroupOf, keyIdentity, readKey, writeKey } from './key-codec.ts';
import { copyValue } from './plain-data.ts';
import { encodeValue, readValue } from './value-codec.ts';

const seeded = { seed: 20, numRuns: 1000 };
const anyText = fc.array(fc.nat(0xffff), { maxLength: 60 }).map((units) => String.fromCharCode(...units));
const number = fc.oneof(fc.double({ noNaN: true }), fc.integer(), fc.bigInt(-(2n ** 130n), 2n ** 130n));
const keyPart = fc.oneof(anyText, fc.string(), number, fc.boolean());
const key = fc.oneof(keyPart, fc.array(keyPart, { maxLength: 2 }));
const value = fc.anything({
  withBigInt: true,
  withDate: true,
  withMap: true,
  withSet: true,
  withTypedArray: true,
  key: fc.oneof(fc.string(), anyText, fc.constantFrom('__proto__', 'constructor', '"}); throw 1 //')),
});
const roundTrip = (original) => readValue(new ByteReader(encodeValue(original)));

test('the key hash is MurmurHash3, and key groups never move', () => {
  const murmur = (text) => hashBytes(viewOf(Buffer.from(text)), 0, text.length) >>> 0;
  assert.equal(murmur('hello'), 0x248bfa47);
  assert.equal(murmur('The quick brown fox jumps over the lazy dog'), 0x2e4ff723);
  assert.deepEqual(
    ['alice', 1, true, ['a', 2]].map((one) => keyIdentity(one)),
    ['0alice\0', ' \xbf\xf0\0\0\0\0\0\0', '\x11', '@0a\0 \xc0\0\0\0\0\0\0\0\0'],
  );
  assert.equal(keyGroupOf('alice', 128), (murmur('0alice\0') & 0x7fffffff) % 128);
});

test("1 and 1n are one key, and 1 and '1' are two", () => {
  assert.equal(keyIdentity(1), keyIdentity(1n));
  assert.equal(keyIdentity(2 ** 60), keyIdentity(2n ** 60n));
  assert.equal(keyIdentity(0), keyIdentity(-0));
  assert.notEqual(keyIdentity(1), keyIdentity('1'));
  assert.notEqual(keyIdentity(2n ** 60n), keyIdentity(2n ** 60n + 1n));
  assert.notEqual(keyIdentity(['a', 'b']), keyIdentity(['ab']));
  assert.notEqual(keyIdentity(`${'x'.repeat(9000)}a`), keyIdentity(`${'x'.repeat(9000)}b`));
});

test('what is no key is refused and shown', () => {
  for (const bad of [undefined, null, Number.NaN, { id: 1 }, [['nested']], new Date(0)]) {
    assert.throws(() => keyIdentity(bad), /a key must be a string, number, bigint or boolean/);
  }
});

test('an encoded key shows where it ends and decodes to an equal key', async () => {
  await fc.assert(
    fc.property(key, key, (first, second) => {
      const out = new ByteWriter();
      const exact = writeKey(out, first);
      const end = out.length;
      writeKey(out, second);
      assert.equal(keyEnd(out.bytes, 0), end);
      const decoded = readKey(new ByteReader(out.written()));
      assert.equal(keyIdentity(decoded), keyIdentity(first));
      const unsigned = (part) => (part === 0 ? 0 : part);
      if (exact) assert.deepEqual([decoded].flat(), [first].flat().map(unsigned));
    }),
    seeded,
  );
});

test('encoded numbers and strings sort as they do', async () => {
  const pairs = fc.oneof(fc.tuple(number, number), fc.tuple(anyText, anyText));
  await fc.assert(
    fc.property(pairs, ([a, b]) => keyIdentity(a) < keyIdentity(b) === a < b),
    seeded,
  );
});

test('plain data comes back exactly, from a copy and from its encoding', async () => {
  await fc.assert(
    fc.property(fc.oneof(value, anyText), (original) => {
      assert.deepEqual(roundTrip(original), original);
      assert.deepEqual(copyValue(original), original);
    }),
    seeded,
  );
  const edges = { zero: -0, bytes: Buffer.from('hi'), long: 'é'.repeat(500), gap: undefined };
  assert.deepEqual(roundTrip(edges), edges);
});

test('field names stay text once their shape is compiled', () => {
  const hostile = JSON.parse('{"__proto__": {"a": 1}, "\\"}); throw 1 //": 2, "\\u2028": 3}');
  for (let i = 0; i < 500; i++) assert.deepEqual(roundTrip(hostile), hostile);
});

test('a class, a function or a cycle is refused by name', () => {
  class Money {}
  const cycle = {};
  cycle.self = cycle;
  for (const attempt of [encodeValue, copyValue]) {
    assert.throws(() => attempt({ price: [new Money()] }), /an instance of Money is not plain data/);
    assert.throws(() => attempt({ run() {} }), /a function is not plain data/);
    assert.throws(() => attempt(cycle), /refers to itself/);
  }
});

test('an encoding that is cut short is an error, never another value', async () => {
  await fc.assert(
    fc.property(value, fc.nat(), (original, cut) => {
      const bytes = encodeValue(original);
      assert.throws(() => readValue(new ByteReader(bytes.subarray(0, cut % bytes.length))), RangeError);
    }),
    seeded,
  );
});

test('objects come back whole once their shape is compiled, whatever their fields are called', () => {
  const odd = JSON.parse('{"__proto__": 1, "a\\"]);throw 1;//": 2, "constructor": 3, "\\u2028": 4}');
  for (let use = 0; use < 500; use++) {
    for (const value of [odd, { a: use }, { a: use, b: [use] }, { b: use, a: '' }, {}]) {
      assert.deepEqual(Object.entries(readValue(new ByteReader(encodeValue(value)))), Object.entries(value));
    }
  }
});
