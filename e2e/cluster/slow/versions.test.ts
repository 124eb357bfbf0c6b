/** Other versions, sizes and copies of a running job. */
import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { assertExactlyOnce, makeOrders } from '../../../test/totals.ts';
import { createTopics } from '../orders.ts';
import { CODE, NEW_CODE, scenario, TestJob, VOLUME } from '../scenario.ts';
import { BUCKET } from '../services.ts';
import { api, bucket, DOOMED_NODE, kubectl, platform, SAFE_NODE, services, until } from '../stage.ts';
import { readResults } from '../traffic.ts';

scenario('a version that fails after it has committed output is rolled back, and repeats none', async ({ start }) => {
  const { job, first } = await start();
  const sours = CODE.replace('at: Date.now()', 'sour: true').replace(
    'total.update(sum);',
    "globalThis.began ??= Date.now(); if (Date.now() - globalThis.began > 5000) throw new Error('gone sour'); total.update(sum);",
  );
  await job.apply({ job: { code: sours } });
  assert.match((await job.blocked()).message, /gone sour/);
  const { status } = await job.when('the rollback', ({ lastUpgrade }) => lastUpgrade.outcome === 'RolledBack');
  assert.equal(status.deployment.revision, first.deployment.revision);
  await job.traffic.caughtUp();
  assert.deepEqual([job.traffic.results.some(({ sour }) => sour), job.traffic.results.at(-1).sour], [true, undefined]);
});

scenario('kubectl scale rescales a job with two workers to a pod, and scaling down frees claims', async ({ start }) => {
  const { job, first } = await start({ state: VOLUME, workersPerPod: 2 });
  const claims = await job.claims();
  const scale = async (workers, { deployment }) => {
    await kubectl.run('scale', `streamjob/${job.name}`, `--replicas=${workers}`);
    return job.ready(deployment.id);
  };
  const large = await scale(3, first);
  const sizes = [large.workers, await job.pods(large.deployment.id), await job.claims()].map(({ length }) => length);
  assert.deepEqual(sizes, [3, 2, 2]);
  await scale(1, large);
  await until('a claim to be freed', async () => (await job.claims()).length === 1);
  assert.deepEqual(await job.claims(), claims);
});

scenario('a second job starts from a Savepoint resource and does not disturb the first', async ({ t, start }) => {
  const { job } = await start({ resources: { limits: { memory: '512Mi' } } });
  const twin = new TestJob();
  await createTopics(services.brokers, twin.topics);
  const { results, answered, consumer } = await readResults(twin.topics.totals);
  t.after(() => Promise.all([consumer.disconnect(), twin.delete()]));
  await job.undisturbedBy(async () => {
    await kubectl.apply([
      { apiVersion: 'weir.dev/v1alpha1', kind: 'Savepoint', metadata: { name: job.name }, spec: { jobName: job.name } },
    ]);
    await kubectl.run('wait', '--for=jsonpath={.status.phase}=Completed', `savepoint/${job.name}`, '--timeout=180s');
    const { path } = (await api.get('savepoints', 'default', job.name)).status;
    await twin.apply({ fromSavepoint: path, job: { params: { orders: job.topics.orders } } });
    assert.equal((await twin.ready()).lastRestore.savepoint, path);
  });
  await job.traffic.finish();
  const all = job.traffic.results;
  const lastOf = new Map(all.map((result) => [result.customer, result.total]));
  const twinTotals = () => new Map(results.map((result) => [result.customer, result.total]));
  await until('the second job to catch up', () => isDeepStrictEqual(twinTotals(), lastOf));
  const before = all.filter(({ order }) => !answered.has(order));
  assert.ok(before.length > 0);
  assertExactlyOnce(makeOrders(0, all.length), [...before, ...results]);
});

scenario("an edit to a job's ConfigMap is checked and rolled out", async ({ t, start }) => {
  const save = (code) =>
    kubectl.apply([{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'code' }, data: { 'job.ts': code } }]);
  await save(CODE);
  const { job, first } = await start({ parallelism: 2, job: { code: undefined, configMap: { name: 'code' } } });
  await job.undisturbedBy(async () => {
    await save(`${CODE} (`);
    assert.match((await job.blocked()).message, /job\.ts:\d+/);
  });
  await save(NEW_CODE);
  await job.ready(first.deployment.id);
  t.diagnostic(`upgrade gap with two pods: ${job.gapMs()} ms in the output`);
});

scenario('code that has changed behind its URL is run only when that is asked for', async ({ start }) => {
  await bucket.putObject(BUCKET, 'code/job.ts', CODE);
  const { job, first } = await start({ job: { code: undefined, url: `s3://${BUCKET}/code/job.ts` } });
  await bucket.putObject(BUCKET, 'code/job.ts', NEW_CODE);
  await kubectl.run('delete', 'pod', (await job.pods())[0].metadata.name);
  await job.when('the refusal', ({ problem }) => /has changed since/.test(problem?.message));
  assert.ok(!job.traffic.results.some(({ currency }) => currency));
  await job.apply({ restartNonce: 1 });
  await job.ready(first.deployment.id);
  assert.equal(job.traffic.results.at(-1).currency, 'EUR');
});

scenario('a pod that is made again runs the image of the first, although its tag is gone', async ({ start }) => {
  const images = (...args) =>
    Promise.all(
      [SAFE_NODE, DOOMED_NODE].map((node) => platform.onNode(node, ['ctr', '--namespace=k8s.io', 'images', ...args])),
    );
  const [digest] = (await images('list', 'name==localhost/weir:dev'))[0].match(/sha256:\w+/);
  // A pull would leave both these names.
  for (const name of ['localhost/weir:moving', `localhost/weir@${digest}`])
    await images('tag', '--force', 'localhost/weir:dev', name);
  const { job } = await start({ image: 'localhost/weir:moving' });
  const [{ metadata }] = await job.pods();
  await images('remove', 'localhost/weir:moving');
  await kubectl.run('delete', 'pod', metadata.name);
  await job.traffic.caughtUp();
  assert.equal((await job.pods())[0].spec.containers[0].image, `localhost/weir@${digest}`);
});
