import assert from 'node:assert/strict';
import { test } from 'node:test';
import { KubeConfig } from '@kubernetes/client-node';
import { pino } from 'pino';
import { conditionOf } from '../../api/status.ts';
import { ApiServer } from '../../test/api-server.ts';
import { DEFAULTS, manifest } from '../../test/manifests.ts';
import { Controller } from './controller.ts';
import { KubeApi } from './kube-api.ts';

async function startCluster(t) {
  const stop = new AbortController();
  t.after(() => stop.abort());
  const server = new ApiServer();
  const config = new KubeConfig();
  config.loadFromString(await server.start(t));
  const settings = { api: new KubeApi(config), defaults: DEFAULTS, key: 'key', log: pino({ enabled: false }) };
  await new Controller(settings).start(stop.signal);

  const job = () => server.all('streamjobs')[0];
  return {
    server,
    eventually: (check) => t.waitFor(check, { timeout: 30_000, interval: 20 }),
    names: (resource) =>
      server
        .all(resource)
        .map(({ metadata }) => metadata.name)
        .sort(),
    ready: () => conditionOf(job().status, 'Ready'),
    attempt: () => job().status.attempt.id,
    apply(spec) {
      const generation = (job()?.metadata.generation ?? 0) + 1;
      const metadata = { name: 'totals', ...job()?.metadata, generation };
      server.put('streamjobs', { ...job(), ...manifest(spec), metadata });
    },
  };
}

test('a job gets its objects once, although a reply is lost, and gets back those it loses', async (t) => {
  const { server, apply, eventually, names, attempt } = await startCluster(t);
  server.loseReplies.add('pods');
  apply({ parallelism: 2, state: { volume: { size: '1Gi' } } });
  const assertWhole = () => {
    assert.deepEqual(names('pods'), [`totals-${attempt()}-0`, `totals-${attempt()}-1`]);
    const counts = ['configmaps', 'services', 'secrets', 'persistentvolumeclaims'].map((kind) => names(kind).length);
    assert.deepEqual(counts, [1, 1, 1, 2]);
    assert.ok(server.all('pods').every(({ status }) => !status));
  };
  await eventually(assertWhole);

  const [first, second] = server.all('pods');
  server.delete('pods', first.metadata.name);
  server.put('pods', { ...second, status: { phase: 'Failed', reason: 'Evicted' } });
  server.delete('services', names('services')[0]);
  await eventually(assertWhole);
  assert.ok(first.metadata.name.includes(attempt()));
});

test('an edit is seen although the watches broke, and replaces the attempt', async (t) => {
  const { server, apply, eventually, names } = await startCluster(t);
  apply({ image: 'typo' });
  await eventually(() => assert.equal(names('pods').length, 1));
  server.breakWatches();
  apply({ image: 'fixed' });
  await eventually(() => {
    assert.deepEqual(
      server.all('pods').map(({ spec }) => spec.containers[0].image),
      ['fixed'],
    );
    assert.deepEqual([names('configmaps').length, names('services').length], [1, 1]);
  });
});

test('status names what is wrong with a spec, and a pod runs a copy of its ConfigMap', async (t) => {
  const { server, apply, eventually, ready } = await startCluster(t);
  apply({ job: { code: 'v1', params: { list: [] } } });
  await eventually(() => assert.match(ready().message, /^spec\.job\.params\.list: /));
  apply({ job: { configMap: { name: 'code' } } });
  await eventually(() => assert.equal(ready().reason, 'ConfigMapMissing'));

  server.put('configmaps', { metadata: { name: 'code' }, data: { 'main.ts': 'from the map' } });
  apply({ job: { configMap: { name: 'code', key: 'main.ts' } } });
  await eventually(() => {
    const { data } = server.all('configmaps').find(({ immutable }) => immutable);
    assert.equal(data.code, 'from the map');
    assert.deepEqual(JSON.parse(data['revision.json']).code, { path: '/etc/weir/code/main.ts' });
  });
});
