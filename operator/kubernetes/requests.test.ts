import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pino } from 'pino';
import { ApiServer } from '../../test/api-server.ts';
import { folderWith } from '../../test/folder-with.ts';
import { DEFAULTS, manifest } from '../../test/manifests.ts';
import { weir } from '../../test/weir-process.ts';
import { Controller } from './controller.ts';
import { KubeApi } from './kube-api.ts';

async function clusterWith(t, spec, status) {
  const stop = new AbortController();
  t.after(() => stop.abort());
  const server = new ApiServer();
  const folder = folderWith(t, {});
  writeFileSync(join(folder, 'kubeconfig'), await server.start(t));
  server.put('streamjobs', { ...manifest(spec), metadata: { name: 'totals', generation: 1 }, status });
  const scope = { nodes: { nodeLossMs: 1e6, drainMs: 1e6 }, namespaces: [], watchSecrets: false };
  const api = new KubeApi(server.connection);
  new Controller({ ...scope, api, defaults: DEFAULTS, key: 'key', log: pino({ enabled: false }) }).start(stop.signal);
  const job = () => server.all('streamjobs')[0];
  const eventually = (check) => t.waitFor(check, { timeout: 30_000, interval: 20 });
  await eventually(() => assert.ok(job().metadata.finalizers.length === 1 && job().status.conditions.length > 0));
  return {
    server,
    eventually,
    job,
    weir: (...args) => weir(t, folder, args, { KUBECONFIG: join(folder, 'kubeconfig') }),
    delete: () =>
      server.put('streamjobs', { ...job(), metadata: { ...job().metadata, deletionTimestamp: new Date() } }),
    lastWords: (reason) =>
      eventually(() => {
        assert.deepEqual(job().metadata.finalizers, []);
        return server.all('events').find((event) => event.reason === reason).message;
      }),
  };
}

test('failure 15: a job that has never started is deleted at once, and says that it took no savepoint', async (t) => {
  const cluster = await clusterWith(t, { deletion: { state: 'delete' } });
  await cluster.eventually(() => assert.equal(cluster.server.all('pods').length, 1));
  cluster.delete();
  assert.match(await cluster.lastWords('Deleted'), /No final savepoint/);
});

test('a pod deletes the state of a job that asks for that, although its code is gone', async (t) => {
  const job = { configMap: { name: 'gone' }, params: { a: { secretKeyRef: { name: 'gone', key: 'a' } } } };
  const status = { phase: 'Suspended', observedGeneration: 1, conditions: [], restarts: 0, storageUrl: 's3://a/b' };
  const storage = { url: 's3://a/b', secretRef: { name: 's3' } };
  const cluster = await clusterWith(t, { job, storage, suspend: true, deletion: { state: 'delete' } }, status);
  cluster.delete();
  const pod = await cluster.eventually(() => cluster.server.all('pods')[0] ?? assert.fail());
  const [{ args, env }] = pod.spec.containers;
  assert.deepEqual(JSON.parse(args[0]), { url: 's3://a/b/default/totals' });
  assert.deepEqual([...new Set(env.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef?.name ?? []))], ['s3']);
  assert.ok(pod.spec.volumes.every(({ emptyDir }) => emptyDir));
  assert.equal(cluster.job().metadata.finalizers.length, 1);
  cluster.server.put('pods', {
    ...pod,
    status: { containerStatuses: [{ name: 'job', state: { terminated: { exitCode: 0 } } }] },
  });
  assert.match(await cluster.lastWords('StateDeleted'), /is deleted/);
});

test('weir stop suspends a job on the cluster, and weir savepoint then says why it cannot have one', async (t) => {
  const cluster = await clusterWith(t, { suspend: true });
  const stopped = await cluster.weir('stop', 'totals', '-n', 'default');
  assert.equal(stopped.exitCode, 0, stopped.stderr);
  const refused = await cluster.weir('savepoint', 'totals');
  assert.match(refused.stderr, /The savepoint failed: The job is suspended/);
  assert.deepEqual([refused.exitCode, cluster.server.all('savepoints')[0].spec], [1, { jobName: 'totals' }]);
});
