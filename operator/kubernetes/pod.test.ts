import assert from 'node:assert/strict';
import { test } from 'node:test';
import { release } from '../../test/manifests.ts';
import { coordinatorService, planIn, podIndexes, revisionConfigMap } from './objects.ts';
import { jobPod } from './pod.ts';
import { podTrouble } from './pod-trouble.ts';

const OWNER = { namespace: 'shop', name: 'totals', uid: 'uid' };
const planOf = (spec, deployment = '0123456789') =>
  planIn(revisionConfigMap(OWNER, deployment, release(spec), 'token'));

test('a param from a Secret reaches the pod by reference', () => {
  const spec = { job: { code: 'v1', params: { 'db.password': { secretKeyRef: { name: 'db', key: 'password' } } } } };
  const { env } = release(spec).revision.params['db.password'];
  const variable = jobPod(OWNER, planOf(spec), 0).spec.containers[0].env.find(({ name }) => name === env);
  assert.deepEqual(variable.valueFrom, { secretKeyRef: { name: 'db', key: 'password' } });
});

test('workers fill one pod after another', () => {
  const plan = planOf({ parallelism: 5, workersPerPod: 2 });
  const workersOf = (index) => {
    const { env } = jobPod(OWNER, plan, index).spec.containers[0];
    return JSON.parse(env.find(({ name }) => name === 'WEIR_ASSIGNMENT').value).workers;
  };
  assert.deepEqual(podIndexes(plan).map(workersOf), [[0, 1], [2, 3], [4]]);
});

test("a pod template adds to a pod and cannot take the operator's labels", () => {
  const podTemplate = {
    metadata: { labels: { team: 'data', 'weir.dev/job': 'other' } },
    spec: {
      securityContext: { runAsUser: 2000 },
      containers: [
        { name: 'proxy', image: 'proxy' },
        { name: 'job', env: [{ name: 'TZ', value: 'UTC' }] },
      ],
    },
  };
  const { metadata, spec } = jobPod(OWNER, planOf({ podTemplate }), 0);
  assert.deepEqual([metadata.labels.team, metadata.labels['weir.dev/job']], ['data', 'totals']);
  assert.deepEqual([spec.securityContext.runAsUser, spec.securityContext.runAsNonRoot], [2000, true]);
  assert.deepEqual(
    spec.containers.map(({ image }) => image),
    ['weir:1', 'proxy'],
  );
  const names = spec.containers[0].env.map(({ name }) => name);
  assert.ok(names.includes('TZ') && names.includes('WEIR_TOKEN'));
});

test('the longest and oddest job name still gives valid names', () => {
  const owner = { ...OWNER, name: `9.${'a'.repeat(42)}.${'b'.repeat(18)}` };
  const plan = planOf({});
  assert.match(jobPod(owner, plan, 32_767).metadata.name, /^[a-z0-9][-a-z0-9]{0,62}$/);
  assert.match(coordinatorService(owner, plan).metadata.name, /^[a-z][-a-z0-9]{0,62}$/);
});

test('a bad image is the worst trouble, and a routine wait is none', () => {
  const waiting = (name, reason) => ({
    metadata: { name },
    status: { containerStatuses: [{ name: 'job', state: { waiting: { reason, message: 'why' } } }] },
  });
  assert.equal(podTrouble([waiting('a', 'ContainerCreating')]), undefined);
  assert.deepEqual(podTrouble([waiting('a', 'CreateContainerConfigError'), waiting('b', 'ImagePullBackOff')]), {
    reason: 'ImagePullBackOff',
    message: 'Pod b: ImagePullBackOff: why',
    fatal: true,
  });
});
