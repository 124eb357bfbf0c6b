import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { damage } from '../../test/damage.ts';
import { ByteWriter } from '../codec/bytes.ts';
import { decodeBatch, encodeItem, isRecord } from './batch.ts';

const item = fc.record({
  kind: fc.constantFrom('+I', '-U', '+U', '-D', 'watermark', 'idle', 'active', 'loaded', 'end'),
  value: fc.anything({ withBigInt: true, withMap: true, withSet: true, withTypedArray: true, maxDepth: 3, maxKeys: 3 }),
  time: fc.double(),
});
const items = fc.array(item, { maxLength: 5 });

function encode(given) {
  const out = new ByteWriter();
  for (const { kind, value, time } of given) encodeItem(out, kind, value, time);
  return out.written();
}

/** Gives whether it was refused. Any error but the decoder's own fails the test. */
function isRefused(bytes) {
  try {
    assert.ok(decodeBatch(bytes).length <= bytes.length);
    return false;
  } catch (error) {
    if (!/^the (encoded|batch) |levels deep$/.test(error.message)) throw error;
    return true;
  }
}

test('a batch comes back as it was written', async () => {
  const property = fc.asyncProperty(items, async (given) => {
    const { kinds, values, times } = decodeBatch(encode(given));
    assert.deepEqual(
      kinds.map((kind, i) => [kind, values[i], times[i]]),
      given.map(({ kind, value, time }) => [kind, isRecord(kind) ? value : undefined, time]),
    );
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a damaged batch is decoded, or refused with a reason', async () => {
  const damaged = fc.tuple(items, damage).map(([given, harm]) => harm(encode(given)));
  const samples = await fc.sample(damaged, { seed: 2, numRuns: 5000 });
  assert.ok(samples.filter(isRefused).length > 1000);
});

test('noise that is rich in tags is decoded, or refused with a reason', async () => {
  const noise = fc.array(fc.oneof(fc.nat(28), fc.nat(255)), { maxLength: 40 }).map((bytes) => Buffer.of(0, ...bytes));
  assert.ok((await fc.sample(noise, { seed: 3, numRuns: 20_000 })).filter(isRefused).length > 1000);
});

test('endless nesting and a huge count are refused at once', () => {
  const [ARRAY, MAP] = [11, 13];
  assert.ok(isRefused(Buffer.concat([Buffer.of(0), Buffer.alloc(100_000, Buffer.of(ARRAY, 1))])));
  assert.ok(isRefused(Buffer.of(0, MAP, 0xff, 0xff, 0xff, 0xff, 0x0f)));
});
