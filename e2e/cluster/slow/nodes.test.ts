/** Nodes that die, are cut off, or are drained with nowhere to go. */
import assert from 'node:assert/strict';
import { before } from 'node:test';
import { ON_DOOMED_NODE, scenario, VOLUME } from '../scenario.ts';
import { api, DOOMED_NODE, kubectl, listed, platform, SAFE_NODE, setChartValues, until, volumePath } from '../stage.ts';

const DOOMED = { state: VOLUME, podTemplate: ON_DOOMED_NODE };
const onDoomedNode = (...command) => platform.onNode(DOOMED_NODE, command);
const awaitsNode = (job) => job.when('the node to be missed', ({ problem }) => problem?.reason === 'NodeNotReady');
const nodeIsBack = () =>
  until('the node to take pods', async () => !(await kubectl.get('node', DOOMED_NODE)).spec.taints?.length);

before(() => setChartValues({ 'nodes.lossTimeout': '5m', 'nodes.drainTimeout': '20s' }));

scenario('failure 17: a node that returns in time has its disk reused', async ({ start }) => {
  const { job, first } = await start(DOOMED);
  const claims = await job.claims();
  await platform.stopNode(DOOMED_NODE);
  await awaitsNode(job).finally(() => platform.startNode(DOOMED_NODE));
  await job.when('the restore', ({ lastRestore }) => lastRestore?.localBytes > 0);
  const { deployment, lastRestore } = await job.ready();
  assert.deepEqual([deployment.id, await job.claims(), lastRestore.downloadedBytes], [first.deployment.id, claims, 0]);
});

scenario('failure 17: the pod and the claim on a dead node are replaced elsewhere', async ({ start }) => {
  await setChartValues({ 'nodes.lossTimeout': '15s' });
  await nodeIsBack();
  const { job, first } = await start(DOOMED);
  const [[pod], [claim]] = [await job.pods(), await job.claims()];
  await platform.stopNode(DOOMED_NODE);
  try {
    const { deployment, lastRestore } = await job.ready(first.deployment.id);
    assert.equal((await job.pods(deployment.id))[0].spec.nodeName, SAFE_NODE);
    assert.ok(lastRestore.downloadedBytes > 0);
    await until('the old pod to go', async () => !(await api.get('pods', 'default', pod.metadata.name)));
    await until('the old claim to go', async () => !(await api.get('persistentvolumeclaims', 'default', claim)));
  } finally {
    await platform.startNode(DOOMED_NODE);
  }
});

scenario('failure 13: a pod that is cut off but still reaches Kafka and the bucket is fenced', async ({ start }) => {
  await nodeIsBack();
  const { job, first } = await start(DOOMED);
  const [{ metadata }] = await job.pods();
  const count = async (program) => Number(await onDoomedNode('sh', '-c', 'pgrep -cf "$0" || true', program));
  const firewall = async (change) => {
    for (const rule of [
      'OUTPUT -p tcp --dport 6443',
      'FORWARD -p tcp --dport 6443',
      'FORWARD -i eth0 -p tcp --dport 8081',
    ])
      await onDoomedNode('iptables', change, ...rule.split(' '), '-j', 'DROP');
  };
  await firewall('--insert');
  try {
    await awaitsNode(job);
    await job.traffic.caughtUp();
    assert.equal((await job.status()).deployment.id, first.deployment.id);
    await job.ready(first.deployment.id);
    await until('the old worker to exit', async () => (await count('[w]orker-entry')) === 0);
    assert.equal(await count('[s]upervisor/main'), 1);
    const log = await onDoomedNode('cat', `/var/log/pods/default_${metadata.name}_${metadata.uid}/job/0.log`);
    assert.match(log, /another instance|fenc/i);
  } finally {
    await firewall('--delete');
  }
  await until('the old pod to be ended', async () => (await count('[s]upervisor/main')) === 0);
});

scenario('a drain is let through after its deadline when the job has nowhere to go', async ({ start }) => {
  await nodeIsBack();
  const { job, first } = await start(DOOMED);
  const [pod] = await job.pods();
  const selector = `weir.dev/deployment=${first.deployment.id}`;
  await until('the budget', async () => (await listed('poddisruptionbudgets', selector))[0]?.status.currentHealthy);
  await kubectl.run('cordon', SAFE_NODE);
  try {
    await kubectl.run('drain', DOOMED_NODE, `--pod-selector=${selector}`, '--delete-emptydir-data', '--timeout=200s');
    assert.ok(!(await job.pods()).some(({ metadata }) => metadata.uid === pod.metadata.uid));
    await kubectl.run('uncordon', SAFE_NODE);
    await job.ready(first.deployment.id);
  } finally {
    await kubectl.run('uncordon', SAFE_NODE, DOOMED_NODE);
  }
});

scenario('failure 18: a pod made again on its node downloads only what is damaged', async ({ start }) => {
  const { job } = await start({ state: VOLUME });
  const [pod] = await job.pods();
  await kubectl.run('delete', 'pod', pod.metadata.name);
  await job.when('the restore', ({ lastRestore }) => lastRestore?.localBytes > 0);
  assert.equal((await job.ready()).lastRestore.downloadedBytes, 0);

  await job.apply({ suspend: true });
  await job.when('the suspension', ({ phase }) => phase === 'Suspended');
  const onNode = (...command) => platform.onNode(pod.spec.nodeName, command);
  const copies = await onNode('find', `${await volumePath(pod)}/copies`, '-type', 'f', '-printf', '%T@ %s %p\n');
  const [, size, newest] = copies.split('\n').sort().at(-1).split(' ');
  await onNode('dd', 'if=/dev/zero', `of=${newest}`, 'bs=8', 'count=1', 'conv=notrunc');
  await job.apply({ suspend: false });
  const { lastRestore } = await job.ready();
  assert.deepEqual([lastRestore.downloadedBytes, lastRestore.localBytes > 0], [Number(size), true]);
});
