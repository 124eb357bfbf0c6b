import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { schemaRegistry } from '../../../test/schema-registry.ts';
import { NotReady } from '../not-ready.ts';
import { avroConfluent } from './confluent.ts';

const record = (...fields) => ({ type: 'record', name: 'Order', fields });
const id = { name: 'id', type: 'long' };

async function decode(format, bytes) {
  try {
    return format.decode(bytes);
  } catch (error) {
    if (!(error instanceof NotReady)) throw error;
    await error.ready;
    return format.decode(bytes);
  }
}

test("writes Confluent's framing, and reads by the writer's schema or resolves to its own", async (t) => {
  const { login, subjects } = await schemaRegistry(t);
  const writer = avroConfluent({ ...login, schema: record(id, { name: 'old', type: ['null', 'long'] }) });
  await writer.prepareToEncode('orders-value');
  assert.deepEqual([...subjects.keys()], ['orders-value']);
  assert.equal(writer.encode({ id: -2, old: 64 }).toString('hex'), '0000000001' + '03' + '028001');
  assert.throws(() => writer.encode({ id: 'one', old: null }), /the field id does not fit/);

  const order = { id: -(2n ** 63n), old: -(2 ** 53) + 1 };
  const bytes = writer.encode(order);
  assert.deepEqual(await decode(avroConfluent(login), bytes), order);
  const newer = avroConfluent({ ...login, schema: record({ name: 'added', type: 'string', default: 'x' }, id) });
  assert.deepEqual(await decode(newer, bytes), { added: 'x', id: order.id });
});

test('names a refusal of the registry without the password, and a message that is not Avro', async (t) => {
  const { login } = await schemaRegistry(t);
  const bytes = Buffer.from([0, 0, 0, 0, 7, 0]);
  await assert.rejects(decode(avroConfluent(login), bytes), /did not give schema 7: HTTP 404/);
  const stranger = avroConfluent({ url: login.url.replace('//', '//weir:guess@') });
  await assert.rejects(
    decode(stranger, bytes),
    ({ message }) => message.includes('HTTP 401') && !message.includes('guess'),
  );
  await assert.rejects(decode(stranger, Buffer.from('{"id":1}')), /does not begin with a schema's id/);
});

test('a schema that is unknown or does not fit spoils only its own messages, and a refused login does not', async (t) => {
  const { login } = await schemaRegistry(t);
  const writer = avroConfluent({ ...login, schema: record({ name: 'id', type: 'string' }) });
  await writer.prepareToEncode('orders-value');
  const readied = (format, bytes) => {
    try {
      format.decode(bytes);
    } catch (error) {
      return error.ready;
    }
  };
  const reader = avroConfluent({ ...login, schema: record(id) });
  for (const [bytes, message] of [
    [Buffer.from([0, 0, 0, 0, 7, 0]), /HTTP 404/],
    [writer.encode({ id: 'one' }), /does not resolve/],
  ]) {
    await readied(reader, bytes);
    assert.throws(() => reader.decode(bytes), message);
    await assert.rejects(readied(avroConfluent({ url: login.url }), bytes), /HTTP 401/);
  }
});

async function formatOf(t, schema) {
  const format = avroConfluent({ ...(await schemaRegistry(t)).login, schema });
  await format.prepareToEncode('orders-value');
  return format;
}

test('keeps every long exactly, in the bytes that the specification gives', async (t) => {
  const format = await formatOf(t, record(id));
  const edges = [28n, 30n, 52n, 53n].flatMap((bits) => [-1n, 0n, 1n].map((step) => 2n ** bits + step));
  const longs = await fc.sample(fc.tuple(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.bigInt(0n, 63n)), {
    seed: 1,
    numRuns: 2000,
  });
  for (const long of [...edges, ...edges.map((edge) => -edge), ...longs.map(([bits, shift]) => bits >> shift)]) {
    const order = { id: Number.isSafeInteger(Number(long)) ? Number(long) : long };
    const bytes = format.encode(order);
    const zigzag = bytes.subarray(5).reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 0x7f), 0n);
    assert.equal(zigzag, (long << 1n) ^ (long >> 63n));
    assert.deepEqual(await decode(format, bytes), order);
  }
});

test('reads plain data at every depth, from messages of any size that stay as they were written', async (t) => {
  const line = { type: 'record', name: 'Line', fields: [{ name: 'text', type: 'string' }] };
  const lines = { name: 'lines', type: { type: 'map', values: { type: 'array', items: line } } };
  const format = await formatOf(t, record(lines, { name: 'either', type: ['null', 'Line', 'Order', 'int', 'long'] }));
  const orders = [1, 100_000, 5, 50_000, 300_000, 2].map((size) => ({
    lines: { a: [{ text: 'é'.repeat(size) }] },
    either: { Order: { lines: {}, either: size % 2 ? { Line: { text: '' } } : { long: size } } },
  }));
  const messages = orders.map((order) => format.encode(order));
  for (const [index, message] of messages.entries()) assert.deepEqual(await decode(format, message), orders[index]);
  await assert.rejects(decode(format, messages[1].subarray(0, 99)), /shorter than schema 1|invalid union index/);
  await assert.rejects(decode(format, Buffer.concat([messages[0], Buffer.alloc(1)])), /longer than schema 1/);
});
