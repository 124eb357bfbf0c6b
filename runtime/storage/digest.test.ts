import assert from 'node:assert/strict';
import { test } from 'node:test';
import { crc32 } from 'node:zlib';
import * as fc from 'fast-check';
import { joinDigests } from './digest.ts';

const digestOf = (bytes: Uint8Array) => ({ size: bytes.length, crc32: crc32(bytes) });

test('the digests of parts join into that of the whole', async () => {
  const joins = (parts) => assert.deepEqual(parts.map(digestOf).reduce(joinDigests), digestOf(Buffer.concat(parts)));
  await fc.assert(fc.property(fc.array(fc.uint8Array({ maxLength: 5000, size: 'max' }), { minLength: 1 }), joins), {
    seed: 1,
  });
});
