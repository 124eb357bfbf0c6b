import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ApiServer } from '../../test/api-server.ts';
import { KubeApi } from './kube-api.ts';
import { ObjectCache } from './object-cache.ts';

async function watching(t, server, settings = {}) {
  const stop = new AbortController();
  t.after(() => stop.abort());
  await server.start(t);
  const errors = [];
  const cache = new ObjectCache(new KubeApi(server.connection), {
    resource: 'secrets',
    keyOf: ({ metadata }) => `${metadata.namespace}/all`,
    onChange() {},
    onError: ({ message }) => errors.push(message),
    ...settings,
  });
  cache.start(stop.signal);
  const eventually = (check) => t.waitFor(check, { timeout: 30_000, interval: 20 });
  const holds = (...names) =>
    eventually(() =>
      assert.deepEqual(
        cache.of('default/all').map(({ metadata }) => metadata.name),
        names,
      ),
    );
  await eventually(() => assert.ok(server.watchCount > 0));
  return { cache, errors, holds };
}

const FAULTS = {
  'stays open and sends nothing': [(server) => server.silenceWatches(), /gone silent/],
  'is reset': [(server) => server.breakWatches(), /aborted/],
  'has fallen too far behind': [(server) => server.expireWatches(), /too old/],
};

for (const [name, [fault, error]] of Object.entries(FAULTS)) {
  test(`a cache catches up after a watch that ${name}`, async (t) => {
    const server = new ApiServer();
    server.put('secrets', { metadata: { name: 'old' } });
    const { errors, holds } = await watching(t, server, { watchSeconds: 1 });
    await holds('old');
    fault(server);
    server.delete('secrets', 'old');
    server.put('secrets', { metadata: { name: 'new' } });
    await holds('new');
    assert.match(errors.join(), error);
  });
}

test("a cache of metadata holds nothing of a Secret's data, and nothing of other namespaces", async (t) => {
  const server = new ApiServer();
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': 'hunter2' };
  const put = (name, namespace) =>
    server.put('secrets', { metadata: { name, namespace, annotations }, data: { key: 'hunter2' } });
  put('listed', 'default');
  const { cache, holds } = await watching(t, server, { metadataOnly: true, namespaces: ['default'] });
  put('foreign', 'other');
  put('watched', 'default');
  await holds('listed', 'watched');
  assert.doesNotMatch(JSON.stringify(cache.of('default/all')), /hunter2/);
  assert.deepEqual([cache.knows('default/all'), cache.knows('other/all')], [true, false]);
});
