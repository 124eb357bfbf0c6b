import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { encodeFrame, FrameDecoder } from './frames.ts';

test('frames come out whole wherever the stream is cut', async () => {
  const frame = fc.record({
    type: fc.nat(3),
    edge: fc.nat(0xffff),
    payload: fc.uint8Array({ maxLength: 300 }).map((bytes) => Buffer.from(bytes)),
  });
  const property = fc.property(fc.array(frame), fc.array(fc.integer({ min: 1, max: 40 })), (frames, cuts) => {
    let stream = Buffer.concat(frames.map(({ type, edge, payload }) => encodeFrame(type, edge, payload)));
    const decoder = new FrameDecoder(300);
    const decoded = [];
    for (const length of [...cuts, stream.length]) {
      decoded.push(...decoder.push(stream.subarray(0, length)));
      stream = stream.subarray(length);
    }
    assert.deepEqual(
      decoded,
      frames.map((one) => ({ ...one })),
    );
  });
  await fc.assert(property, { seed: 3, numRuns: 300 });
});

test('an oversized frame is refused at its header', () => {
  const header = encodeFrame(1, 0, Buffer.alloc(33)).subarray(0, 7);
  assert.throws(() => [...new FrameDecoder(32).push(header)], /33 bytes is over the limit of 32/);
});
