import assert from 'node:assert/strict';
import { test } from 'node:test';
import { EdgeWriter } from './edge-writer.ts';

const MIB = 2 ** 20;

/** How many records a lane within one worker takes before it holds its task back. */
function recordsUntilBlocked(record) {
  const transport = { send() {}, acknowledge() {} };
  const routing = { type: 'forward' };
  const writer = new EdgeWriter({ edge: 0, routing, shared: false, workerIndex: 0, parallelism: 1, transport });
  writer.configure(128, 8 * MIB);
  let count = 0;
  for (; !writer.blocked; count++) writer.push(record, Number.NaN, '+I');
  return count;
}

test('large records that stay in their worker are held back by their size, and small ones by their number', () => {
  const text = 'x'.repeat(MIB);
  assert.equal(recordsUntilBlocked({ text }), 8);
  assert.equal(recordsUntilBlocked([new Map([['bytes', Buffer.alloc(MIB)]]), new Set([text])]), 4);
  assert.equal(recordsUntilBlocked({ id: 1, text: 'x' }), 256);
});
