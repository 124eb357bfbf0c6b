/** Operators that die, lag or are replaced. */
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { pino } from 'pino';
import { Controller } from '../../../operator/kubernetes/controller.ts';
import { KubeApi } from '../../../operator/kubernetes/kube-api.ts';
import { readSettings } from '../../../operator/kubernetes/settings.ts';
import { namespaceObjects, serviceObjects } from '../environment.ts';
import { NEW_CODE, scenario, TestJob } from '../scenario.ts';
import {
  connection,
  killContainer,
  kubectl,
  leader,
  operatorPods,
  services,
  setChartValues,
  until,
  withoutOperator,
} from '../stage.ts';

async function killLeader() {
  const name = await leader();
  await killContainer((await operatorPods()).find(({ metadata }) => metadata.name === name));
  return name;
}

scenario(
  'failure 3: with pods and status gone in mid-upgrade and the bucket down, the job waits and says why',
  async ({ start }) => {
    const { job, first } = await start();
    await job.apply({ job: { code: `await new Promise((done) => setTimeout(done, 10_000));\n${NEW_CODE}` } });
    await until('the standby', async () => (await job.pods()).length === 2);
    try {
      await withoutOperator(async () => {
        await kubectl.run('delete', 'pods', `--selector=weir.dev/job=${job.name}`);
        await kubectl.run(
          'patch',
          'streamjob',
          job.name,
          '--subresource=status',
          '--type=merge',
          '--patch={"status":null}',
        );
        await kubectl.run('delete', 'endpointslice', 'minio');
      });
      await job.when('the reason', ({ problem }) => problem?.reason === 'StorageUnreachable');
    } finally {
      await kubectl.apply(serviceObjects(services));
    }
    await job.ready(first.deployment.id);
    assert.equal(job.traffic.results.at(-1).currency, 'EUR');
  },
);

/** Once a status holds the intent to stop, this lets no other be written. */
function statusFreeze() {
  const common = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: 'freeze' } };
  const rule = {
    apiGroups: ['weir.dev'],
    apiVersions: ['*'],
    operations: ['UPDATE'],
    resources: ['streamjobs/status'],
  };
  const validations = [{ expression: '!oldObject.?status.?deployment.?stop.hasValue()' }];
  return [
    {
      ...common,
      kind: 'ValidatingAdmissionPolicy',
      spec: { matchConstraints: { resourceRules: [rule] }, validations },
    },
    {
      ...common,
      kind: 'ValidatingAdmissionPolicyBinding',
      spec: { policyName: 'freeze', validationActions: ['Deny'] },
    },
  ];
}

scenario(
  'failure 5: the operator and the coordinator die between the savepoint and the status write',
  async ({ start }) => {
    await kubectl.apply(statusFreeze());
    const thaw = () => kubectl.run('delete', 'validatingadmissionpolicybinding', 'freeze', '--ignore-not-found');
    try {
      const { job, first } = await start();
      await job.apply({ job: { code: NEW_CODE } });
      await until('results of the new code', () => job.traffic.results.at(-1).currency);
      const { deployment, attempt, lastSavepoint } = await job.status();
      assert.deepEqual([deployment.id, lastSavepoint], [first.deployment.id, undefined]);
      await Promise.all([killLeader(), ...(await job.pods()).map(killContainer)]);
      await thaw();
      const status = await job.ready(first.deployment.id);
      assert.deepEqual([status.deployment.id, status.lastSavepoint.requestId], [attempt.id, deployment.stop.requestId]);
    } finally {
      await thaw();
    }
  },
);

scenario('another operator takes over from a leader that has died', async ({ start }) => {
  const { job, first } = await start();
  await job.undisturbedBy(async () => {
    const dead = await leader();
    // Killed and gone at once, so that it neither resigns nor comes back.
    const pod = (await operatorPods()).find(({ metadata }) => metadata.name === dead);
    await killContainer(pod);
    await kubectl.run('delete', 'pod', dead, '--force');
    await until('a new leader', async () => ![dead, undefined].includes(await leader()));
  });
  await job.apply({ job: { code: NEW_CODE } });
  await job.ready(first.deployment.id);
});

scenario('helm upgrade restarts no job, and can confine the operator to a namespace', async ({ t, start }) => {
  const { job } = await start();
  t.after(() => setChartValues({ 'watch.namespaces': [], 'job.resources.limits.memory': '1Gi' }));
  await job.undisturbedBy(async () => {
    await setChartValues({ 'watch.namespaces': ['default'], 'job.resources.limits.memory': '900Mi' });
    const now = Date.now();
    await job.when('the new operator', ({ lastCheckpoint }) => Date.parse(lastCheckpoint.time) > now);
    assert.equal((await job.status()).attempt, undefined);
  });
  const listSecrets = (namespace) =>
    kubectl.run('get', 'secrets', '--namespace', namespace, '--as=system:serviceaccount:default:weir-operator');
  await listSecrets('default');
  await assert.rejects(listSecrets('kube-system'), /forbidden/);
});

/** It loses the reply to each creation, and hears of pods late. */
class UnluckyApi extends KubeApi {
  podCreations = [];

  async create(resource, object) {
    const created = await super.create(resource, object);
    if (resource === 'pods') this.podCreations.push([object.metadata.name, created ? 'made' : 'taken']);
    if (created) throw new Error('the reply was lost');
  }

  async *watch(selection, ...rest) {
    for await (const event of super.watch(selection, ...rest)) {
      if (selection.resource === 'pods' && event.type === 'ADDED')
        await until('a retry', () => this.podCreations.length > 1);
      yield event;
    }
  }
}

scenario('failure 12: a pod whose creation went unanswered is adopted, not made twice', async ({ t, feed }) => {
  await setChartValues({ 'watch.namespaces': ['default'] });
  await kubectl.apply(namespaceObjects('unlucky', services));
  const stop = new AbortController();
  t.after(async () => {
    stop.abort();
    await setChartValues({ 'watch.namespaces': [] });
  });
  const job = await feed(new TestJob(undefined, 'unlucky'));
  await job.apply();
  await sleep(3000);
  assert.equal((await job.status()).observedGeneration, -1, 'the installed operator has left its namespace');

  const [{ spec }] = await operatorPods();
  const settings = readSettings(spec.containers[0].env[0].value);
  const api = new UnluckyApi(connection);
  new Controller({ ...settings, namespaces: ['unlucky'], api, key: 'key', log: pino({ enabled: false }) }).start(
    stop.signal,
  );
  await job.ready();
  const pods = (await job.pods()).map(({ metadata }) => metadata.name);
  assert.equal(pods.length, 1);
  assert.deepEqual(api.podCreations.slice(0, 2), [
    [pods[0], 'made'],
    [pods[0], 'taken'],
  ]);
});
