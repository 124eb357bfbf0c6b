/** `weir operator`. The chart gives it its settings in the environment. */
import { randomBytes } from 'node:crypto';
import { createServer } from 'node:http';
import { hostname } from 'node:os';
import type { V1Secret } from '@kubernetes/client-node';
import { pino } from 'pino';
import { messageOf } from '../../api/errors.ts';
import { podConnection } from './connection.ts';
import { Controller } from './controller.ts';
import { operatorPort } from './http-port.ts';
import { KubeApi } from './kube-api.ts';
import { LeaderElection } from './leader-election.ts';
import { readSettings } from './settings.ts';

const PORT = 8080;
const LEASE_MS = 15_000;
const KEY_SECRET = 'weir-operator-key';

/**
 * The first start makes the key. One made by the chart would change whenever a tool renders the chart without the
 * cluster, and would lock the operator out of every running job.
 */
async function operatorKey(api: KubeApi): Promise<string> {
  const metadata = { namespace: api.namespace, name: KEY_SECRET };
  const fresh: V1Secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata,
    stringData: { key: randomBytes(32).toString('hex') },
  };
  const secret =
    (await api.create('secrets', fresh)) ?? (await api.get<V1Secret>('secrets', api.namespace, KEY_SECRET));
  return Buffer.from(secret!.data!.key!, 'base64').toString();
}

export async function runOperator(env: NodeJS.ProcessEnv): Promise<void> {
  const log = pino({ base: undefined }, pino.destination(2));
  const { lease, ...settings } = readSettings(env.WEIR_OPERATOR_SETTINGS);
  const api = new KubeApi(podConnection(env));
  const controller = new Controller({ ...settings, api, key: await operatorKey(api), log });
  const election = new LeaderElection(api, {
    name: lease,
    identity: hostname(),
    durationMs: LEASE_MS,
    onError: (error) => log.warn(`Could not claim the Lease ${lease}: ${messageOf(error)}`),
  });
  let isLeading = false;
  const served = {
    counts: controller.counts,
    isReady: () => election.isStanding,
    jobs: () => (isLeading ? controller.jobs : undefined),
  };
  createServer(operatorPort(served)).listen(PORT);

  // Intent is saved before each action, so there is never anything to finish first.
  let isLeaving = false;
  const leave = (): void => {
    isLeaving = true;
    void election.resign().finally(() => process.exit(0));
  };
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, leave);

  const lost = await election.lead().catch(() => undefined);
  if (!lost) return;
  lost.addEventListener('abort', () => {
    if (isLeaving) return;
    log.error('Exiting, because the Lease has been lost');
    process.exit(1);
  });
  controller.start(lost);
  isLeading = true;
  log.info(`Leading. Watching StreamJobs in ${settings.namespaces.join(', ') || 'all namespaces'}`);
}
