import assert from 'node:assert/strict';
import { test } from 'node:test';
import { json } from '../../formats/json.ts';
import { decoderFor } from './decoder.ts';

test('an upsert source refuses a key that is not text, unless it has a format for it', () => {
  const tombstone = { key: () => Buffer.of(0, 0, 0, 128), isTombstone: true, headers: () => ({}) };
  const decode = (keyFormat) => decoderFor({ format: json, upsert: true, keyFormat })(tombstone, {});
  assert.throws(() => decode(), /its key is not UTF-8/);
  assert.equal(decode({ decode: (bytes) => bytes.readInt32BE() }).records[0].key, 128);
});
