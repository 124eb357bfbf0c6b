import assert from 'node:assert/strict';
import { test } from 'node:test';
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
  await server.start(t);
  const settings = {
    api: new KubeApi(server.connection),
    defaults: DEFAULTS,
    key: 'key',
    log: pino({ enabled: false }),
  };
  const nodes = { nodeLossMs: 120_000, drainMs: 300_000 };
  new Controller({ ...settings, nodes, namespaces: [], watchSecrets: true }).start(stop.signal);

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

test('failure 12: a job gets its objects once, although a reply is lost, and gets back those it loses', async (t) => {
  const { server, apply, eventually, names, attempt } = await startCluster(t);
  server.loseReplies.add('pods');
  apply({ parallelism: 2, state: { volume: { size: '1Gi' } } });
  const assertWhole = () => {
    assert.deepEqual(names('pods'), [`totals-${attempt()}-0`, `totals-${attempt()}-1`]);
    const counts = ['configmaps', 'services', 'secrets', 'persistentvolumeclaims'].map((kind) => names(kind).length);
    assert.deepEqual(counts, [2, 1, 1, 2]);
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
    assert.deepEqual([names('configmaps').length, names('services').length], [2, 1]);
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

test('a change to a Secret that the pods read makes a new revision, and one to another does not', async (t) => {
  const { server, apply, eventually, attempt } = await startCluster(t);
  const rotate = (name) => server.put('secrets', { metadata: { name } });
  apply({ podTemplate: { spec: { containers: [{ name: 'job', envFrom: [{ secretRef: { name: 'db' } }] }] } } });
  const first = await eventually(attempt);
  const { revision } = server.all('streamjobs')[0].status.attempt;
  rotate('other');
  rotate('db');
  await eventually(() => assert.notEqual(attempt(), first));
  server.delete('secrets', 'db');
  await eventually(() => assert.equal(server.all('streamjobs')[0].status.attempt.revision, revision));
});

test('a pod that runs another image than the first did is made again from its digest', async (t) => {
  const { server, apply, eventually, names } = await startCluster(t);
  apply({ parallelism: 3 });
  await eventually(() => assert.equal(names('pods').length, 3));
  const digests = ['docker.io/library/weir@sha256:aa', 'docker.io/library/weir@sha256:bb', 'sha256:loaded'];
  for (const [index, pod] of server.all('pods').entries()) {
    server.put('pods', { ...pod, status: { containerStatuses: [{ name: 'job', imageID: digests[index] }] } });
  }
  const imageOf = (name) => server.all('pods').find(({ metadata }) => metadata.name === name).spec.containers[0].image;
  await eventually(() => assert.deepEqual(names('pods').map(imageOf), ['weir:1', 'weir@sha256:aa', 'weir:1']));
});

test('a successor takes the claims of its predecessor, unless the volume has changed', async (t) => {
  const { server, apply, eventually, attempt } = await startCluster(t);
  const claimOf = async (image, size) => {
    apply({ image, state: { volume: { size } } });
    return eventually(() => {
      const { spec } = server.all('pods').find(({ metadata }) => metadata.name.includes(attempt()));
      assert.equal(spec.containers[0].image, image);
      assert.equal(server.all('poddisruptionbudgets').length, 1);
      return spec.volumes.find(({ name }) => name === 'weir-state').persistentVolumeClaim.claimName;
    });
  };
  const first = await claimOf('a', '1Gi');
  assert.equal(await claimOf('b', '1Gi'), first);
  assert.notEqual(await claimOf('c', '2Gi'), first);
});

test("Flink's keys give events, and the ignored ones no new pods", async (t) => {
  const { server, apply, eventually, names, ready } = await startCluster(t);
  const flinkConfiguration = { 'parallelism.default': 2, 'execution.checkpointing.mode': 'AT_LEAST_ONCE' };
  // As the API server fills it in.
  apply({ parallelism: 1, flinkConfiguration });
  await eventually(() => assert.equal(names('pods').length, 2));
  const pods = names('pods');
  apply({ parallelism: 1, flinkConfiguration: { ...flinkConfiguration, 'rest.port': 1, 'state.backnd': 'hashmap' } });
  const reasons = () => new Set(server.all('events').map(({ reason }) => reason));
  await eventually(() => {
    assert.ok(reasons().isSupersetOf(new Set(['FlinkKeyCaution', 'FlinkKeyIgnored', 'FlinkKeyUnknown'])));
    assert.equal(ready().observedGeneration, 2);
  });
  assert.deepEqual(names('pods'), pods);
});
