/** The faults that need pods and nodes. Kubernetes takes half a minute to miss a node, so there are few of them. */
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { V1Pod } from '@kubernetes/client-node';
import { bundleJob } from '../../runtime/code/bundle.ts';
import { ON_DOOMED_NODE, TestJob } from '../cluster/scenario.ts';
import * as stage from '../cluster/stage.ts';
import { Backends } from './backends.ts';
import { conclude } from './conclusion.ts';
import { BALLAST_EVERY } from './orders.ts';
import { Random } from './random.ts';
import type { ChaosOptions } from './run.ts';
import { createTopics, feed } from './topics.ts';

const { DOOMED_NODE, kubectl, platform, until } = stage;
const ROUNDS = 4;
/** The node still reaches Kafka and the bucket, so its pods work on until they are fenced. */
const CUT = ['OUTPUT -p tcp --dport 6443', 'FORWARD -p tcp --dport 6443', 'FORWARD -i eth0 -p tcp --dport 8081'];

const options: ChaosOptions = JSON.parse(process.argv[2]!);
const random = new Random(options.seed);
const backends = new Backends(stage.services);
const job = new TestJob('orders');
const hits: Record<string, number> = {};

async function strike(name: string, fault: () => Promise<unknown>): Promise<void> {
  console.error(`${new Date().toISOString()} ${name}`);
  await fault();
  hits[name] = (hits[name] ?? 0) + 1;
  await sleep(random.between(200, 2000));
}

function runningPod(pods: () => Promise<V1Pod[]>): Promise<V1Pod> {
  const isRunning = ({ status }: V1Pod): unknown => status?.containerStatuses?.[0]?.state?.running;
  return until('a running pod', async () => random.pick((await pods()).filter(isRunning)));
}

async function podsInCharge(): Promise<V1Pod[]> {
  return job.pods((await job.status()).deployment.id);
}

async function progress(): Promise<void> {
  const { id } = (await job.status()).lastCheckpoint;
  await job.when('two checkpoints', ({ lastCheckpoint, phase }) => phase === 'Running' && lastCheckpoint.id > id + 1);
}

async function killLeadingOperator(): Promise<void> {
  const leader = await stage.leader();
  const leading = async (): Promise<V1Pod[]> =>
    (await stage.operatorPods()).filter(({ metadata }) => leader.startsWith(metadata.name));
  await stage.killContainer(await runningPod(leading));
}

/** A new pod goes to the doomed node. */
async function deletePod(): Promise<void> {
  await kubectl.run('delete', 'pod', (await runningPod(podsInCharge)).metadata!.name!);
}

async function firewall(change: string): Promise<void> {
  for (const rule of CUT) await platform.onNode(DOOMED_NODE, ['iptables', change, ...rule.split(' '), '-j', 'DROP']);
}

/** The node comes back only once the job has been launched again elsewhere. */
async function loseNode(lose: () => Promise<unknown>, regain: () => Promise<unknown>): Promise<void> {
  await runningPod(async () => (await podsInCharge()).filter(({ spec }) => spec!.nodeName === DOOMED_NODE));
  const { id } = (await job.status()).deployment;
  await lose();
  await job.ready(id);
  await regain();
  await until('the node to take pods', async () => !(await kubectl.get('node', DOOMED_NODE)).spec.taints?.length);
}

async function playRound(round: number): Promise<void> {
  const isEven = round % 2 === 0;
  if (isEven) await strike('upgrade', () => job.apply({ job: { params: { version: String(round + 2) } } }));
  else await strike('rescale', () => job.apply({ parallelism: 3 - job.spec.parallelism }));
  await strike('kill container', async () => stage.killContainer(await runningPod(() => job.pods())));
  await strike('kill operator', killLeadingOperator);
  await job.ready();
  await strike('delete pod', deletePod);
  const cutOff = (): Promise<void> =>
    loseNode(
      () => firewall('--insert'),
      () => firewall('--delete'),
    );
  const stopNode = (): Promise<void> =>
    loseNode(
      () => platform.stopNode(DOOMED_NODE),
      () => platform.startNode(DOOMED_NODE),
    );
  await (isEven ? strike('cut node off', cutOff) : strike('stop node', stopNode));
  await progress();
}

await Promise.all([stage.setChartValues({ 'nodes.lossTimeout': '1s' }), createTopics(backends.brokers)]);
const endFeed = feed(backends.brokers);
const { code } = await bundleJob(join(import.meta.dirname, 'job.ts'), { dependencies: 'bundled' });
await job.apply({
  job: { code, params: { ...backends.params, version: '1', ballastEvery: BALLAST_EVERY } },
  parallelism: 2,
  restart: { strategy: 'fixed-delay', attempts: 1_000_000, delay: '200ms' },
  podTemplate: ON_DOOMED_NODE,
});
await job.ready();
for (let round = 0; round < (options.short ? 1 : ROUNDS); round++) await playRound(round);
console.table(hits);
await endFeed();
const passed = await conclude(backends, async () => {
  await job.apply({ suspend: true });
  await job.when('the suspension', ({ phase }) => phase === 'Suspended');
  await until('the pods to go', async () => (await job.pods()).length === 0);
});
process.exit(passed ? 0 : 1);
