import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { ApiServer } from '../../test/api-server.ts';
import { KubeApi } from './kube-api.ts';
import { LeaderElection } from './leader-election.ts';

async function startServer(t) {
  const server = new ApiServer();
  await server.start(t);
  const candidate = (identity, durationMs) => {
    const link = { isCut: false };
    const credentials = async () => (link.isCut ? Promise.reject(new Error('cut off')) : {});
    const api = new KubeApi({ ...server.connection, credentials });
    const election = new LeaderElection(api, { name: 'weir', identity, durationMs, onError() {} });
    t.after(() => election.resign().catch(() => {}));
    return { election, link };
  };
  return { candidate, holder: () => server.all('leases')[0].spec.holderIdentity };
}

test('a second operator waits while the first leads, and follows when that resigns', async (t) => {
  const { candidate, holder } = await startServer(t);
  const [first, second] = [candidate('first', 8000), candidate('second', 8000)];
  await first.election.lead();
  const following = second.election.lead();
  await t.waitFor(() => assert.ok(second.election.isStanding), { timeout: 30_000 });
  assert.equal(holder(), 'first');
  await first.election.resign();
  assert.notEqual(holder(), 'first');
  await following;
  assert.equal(holder(), 'second');
});

test('a leader that is cut off has given up by the time another takes over', async (t) => {
  const { candidate, holder } = await startServer(t);
  const first = candidate('first', 600);
  const lost = await first.election.lead();
  first.link.isCut = true;
  const following = candidate('second', 600).election.lead();
  assert.equal(await Promise.race([once(lost, 'abort').then(() => 'gave up'), following]), 'gave up');
  await following;
  assert.equal(holder(), 'second');
});
