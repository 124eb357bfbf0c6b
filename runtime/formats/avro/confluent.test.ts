import assert from 'node:assert/strict';
import { test } from 'node:test';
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
