/** The life of one job on a real cluster, under continuous input. Run it with `npm run e2e`, which sets the stage. */
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';
import { parse } from 'yaml';
import { conditionOf } from '../../api/status.ts';
import { CUSTOMERS, withCurrency } from '../../test/totals.ts';
import { EXAMPLE_TOPICS } from './orders.ts';
import { SAMPLE_ORDERS } from './services.ts';
import { bucketKeys, killContainer, kubectl, platform, until, volumePath } from './stage.ts';
import { Traffic } from './traffic.ts';

const EXAMPLE = 'examples/totals.yaml';
const manifest = readFileSync(EXAMPLE, 'utf8');
const traffic = await Traffic.start(EXAMPLE_TOPICS, SAMPLE_ORDERS);
const { results } = traffic;
const caughtUp = () => traffic.caughtUp();
after(() => traffic.close());

const job = () => kubectl.get('streamjob', 'totals');
const ready = () => kubectl.run('wait', '--for=condition=Ready', 'streamjob/totals', '--timeout=180s');
const container = (pod) => pod.status.containerStatuses[0];
const identities = (pods) => pods.map((pod) => container(pod).containerID);

async function jobPods() {
  const { items } = await kubectl.get('pods', '--selector=weir.dev/job=totals');
  return items.filter((pod) => !pod.metadata.deletionTimestamp);
}

/** The status trails the job by a few seconds. */
async function statusCaughtUp() {
  const now = Date.now();
  await until('a new checkpoint in status', async () => Date.parse((await job()).status.lastCheckpoint.time) > now);
}

async function rejectsABadManifest() {
  const bad = (change) => JSON.stringify({ ...parse(manifest), spec: { ...parse(manifest).spec, ...change } });
  await assert.rejects(kubectl.apply(bad({ parallelism: 0 })), /is invalid.*spec\.parallelism/s);
  await assert.rejects(kubectl.apply(bad({ checkpoint: { interval: 'soon' } })), /spec\.checkpoint\.interval/);
  await assert.rejects(kubectl.apply(bad({ paralellism: 2 })), /unknown field "spec\.paralellism"/);
  await assert.rejects(job(), /NotFound/);
}

async function becomesReady() {
  await kubectl.run('apply', '--filename', EXAMPLE);
  await ready();
  assert.equal((await job()).status.phase, 'Running');
  await caughtUp();
}

async function keepsStateOnVolumesAndInTheBucket() {
  const pods = await jobPods();
  const volumes = new Set();
  for (const pod of pods) {
    const path = await volumePath(pod);
    const files = await platform.onNode(pod.spec.nodeName, ['find', path, '-type', 'f', '-user', '1000']);
    for (const name of [/\/CURRENT$/m, /\/MANIFEST-\d+$/m, /\/OPTIONS-\d+$/m]) assert.match(files, name);
    volumes.add(path);
  }
  assert.deepEqual({ pods: pods.length, volumes: volumes.size }, { pods: 2, volumes: 2 });

  const keys = (await bucketKeys('jobs/default/totals/')).join('\n');
  for (const key of [
    /\/ledger\/\d+\.json$/m,
    /\/checkpoints\/\d+\/\d+\.json$/m,
    /\/data\/\d+\/0-/,
    /\/data\/\d+\/1-/,
  ]) {
    assert.match(keys, key);
  }
}

async function survivesSigkill(index) {
  const { restarts } = (await job()).status;
  const pod = (await jobPods())[index];
  await killContainer(pod);
  await until('the container to be restarted', async () => {
    const { restartCount, lastState } = container(await kubectl.get('pod', pod.metadata.name));
    return restartCount > container(pod).restartCount && lastState.terminated.exitCode === 137;
  });
  await caughtUp();
  await statusCaughtUp();
  assert.ok((await job()).status.restarts > restarts);
  await ready();
}

async function survivesADeletedPod() {
  const [pod] = await jobPods();
  await kubectl.run('delete', 'pod', pod.metadata.name);
  await caughtUp();
  await statusCaughtUp();
  await ready();
  const uids = (await jobPods()).map(({ metadata }) => metadata.uid);
  assert.ok(uids.length === 2 && !uids.includes(pod.metadata.uid));
}

async function refusesCodeThatDoesNotCompile() {
  const before = identities(await jobPods());
  const { restarts } = (await job()).status;
  const broken = manifest.replace('total.update(sum);', 'total.update(sum;');
  const line =
    1 +
    parse(broken)
      .spec.job.code.split('\n')
      .findIndex((text) => text.includes('(sum;'));
  await kubectl.apply(broken);
  await kubectl.run('wait', '--for=condition=UpgradeBlocked', 'streamjob/totals', '--timeout=180s');
  await caughtUp();
  const { status } = await job();
  assert.match(conditionOf(status, 'UpgradeBlocked').message, new RegExp(`\\.ts:${line}\\b`));
  assert.equal(conditionOf(status, 'Ready').status, 'False');
  assert.deepEqual({ phase: status.phase, restarts: status.restarts }, { phase: 'Running', restarts });
  await until('only the old pods to be left', async () => (await jobPods()).length === 2);
  assert.deepEqual(identities(await jobPods()), before);
}

async function upgradesThroughASavepoint(t) {
  assert.ok(!results.some((result) => result.currency));
  await kubectl.apply(withCurrency(manifest));
  await ready();
  const { metadata, status } = await job();
  assert.equal(status.observedGeneration, metadata.generation);
  assert.equal(status.lastUpgrade.outcome, 'Succeeded');
  assert.equal(status.lastUpgrade.restoredFrom, 'savepoint');
  assert.equal(status.lastRestore.checkpointId, status.lastSavepoint.checkpointId);
  assert.notEqual(conditionOf(status, 'UpgradeBlocked')?.status, 'True');
  await caughtUp();
  t.diagnostic(`processing paused for ${status.lastUpgrade.gapMs} ms`);
}

async function deliveredExactlyOnce(t) {
  await traffic.finish();
  const upgraded = results.filter((result) => result.currency);
  assert.equal(new Set(upgraded.map((result) => result.customer)).size, CUSTOMERS);
  t.diagnostic(`${results.length} results, ${upgraded.length} of them from the new code`);
  await kubectl.run('delete', 'streamjob', 'totals');
}

const STEPS = {
  'the API server rejects a bad manifest and names the field': rejectsABadManifest,
  'the example becomes Ready and commits results': becomesReady,
  'each pod has RocksDB on its own volume, and checkpoints are in MinIO': keepsStateOnVolumesAndInTheBucket,
  'the job recovers from SIGKILL of the first pod': () => survivesSigkill(0),
  'the job recovers from SIGKILL of the second pod': () => survivesSigkill(1),
  'the job recovers from a deleted pod': survivesADeletedPod,
  'code that does not compile is blocked while the old version runs on': refusesCodeThatDoesNotCompile,
  'new code takes over from a savepoint': upgradesThroughASavepoint,
  'a read_committed consumer saw every result exactly once': deliveredExactlyOnce,
};

test('a job comes through crashes and an upgrade exactly once', async (story) => {
  // Each step builds on the last, so the first failure ends the story and leaves the cluster as it was then.
  for (const [name, step] of Object.entries(STEPS)) {
    let passed = false;
    await story.test(name, async (t) => {
      await step(t);
      passed = true;
    });
    if (!passed) return;
  }
});
