import assert from 'node:assert/strict';
import { test } from 'node:test';
import { BARRIER } from '../dataflow/transport.ts';
import { Peers } from './peers.ts';

async function pair(t, second) {
  const lost = Promise.withResolvers();
  const peers = [new Peers(() => {}), new Peers(lost.resolve)];
  const addresses = await Promise.all(peers.map((one) => one.listen('127.0.0.1')));
  const heard = [];
  const listener = { receive: (...what) => heard.push(what), acknowledged: (...what) => heard.push(what) };
  const group = { addresses, token: 'token', membership: 'epoch 2' };
  peers[0].join({ ...group, workerIndex: 0 }, listener);
  peers[1].join({ ...group, workerIndex: 1, ...second }, listener);
  t.after(() => peers.forEach((one) => void one.close()));
  return { peers, heard, lost: lost.promise };
}

test('batches, barriers and acknowledgements arrive in order', async (t) => {
  const { peers, heard } = await pair(t, {});
  await Promise.all(peers.map((one) => one.connect()));
  const large = Buffer.alloc(3_000_000, 7);
  peers[1].send(0, 5, large);
  peers[1].send(0, 5, BARRIER);
  peers[1].acknowledge(0, 6);
  await t.waitFor(() => assert.equal(heard.length, 3), { timeout: 30_000 });
  assert.deepEqual(heard, [
    [1, 5, large],
    [1, 5, BARRIER],
    [1, 6],
  ]);
});

for (const stranger of [{ membership: 'epoch 1' }, { token: "another job's" }]) {
  test(`a peer with another ${Object.keys(stranger)} is refused`, async (t) => {
    const { peers, heard, lost } = await pair(t, stranger);
    await peers[1].connect();
    peers[1].send(0, 0, Buffer.from('stale'));
    assert.match((await lost).message, /lost the connection to worker 0/);
    assert.deepEqual(heard, []);
  });
}
