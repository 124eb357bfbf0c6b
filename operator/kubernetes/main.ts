/** `weir operator`. The chart gives it its settings in the environment. */
import { randomBytes } from 'node:crypto';
import { createServer } from 'node:http';
import type { V1Secret } from '@kubernetes/client-node';
import { pino } from 'pino';
import { z } from 'zod';
import type { JobDefaults } from '../../api/release.ts';
import { resourcesSchema, storageSchema } from '../../api/spec.ts';
import { Controller } from './controller.ts';
import { KubeApi } from './kube-api.ts';

const HEALTH_PORT = 8080;
const KEY_SECRET = 'weir-operator-key';

const defaultsSchema = z.strictObject({
  image: z.string(),
  imagePullPolicy: z.string().optional(),
  imagePullSecrets: z.array(z.strictObject({ name: z.string() })).optional(),
  storage: storageSchema.optional(),
  resources: resourcesSchema.optional(),
});

function readDefaults(json: string | undefined): JobDefaults {
  if (!json) throw new Error('WEIR_JOB_DEFAULTS is not set. The chart sets it: helm install weir charts/weir');
  const { data, error } = defaultsSchema.safeParse(JSON.parse(json));
  if (error) throw new Error(`The chart's values are invalid:\n${z.prettifyError(error)}`);
  return data;
}

/**
 * The first start makes the key, and the kubelet hands it to each later one. A key made by the chart would change
 * whenever a tool renders the chart without the cluster, and would lock the operator out of every running job.
 */
async function createKey(api: KubeApi): Promise<string> {
  const key = randomBytes(32).toString('hex');
  const metadata = { namespace: api.namespace, name: KEY_SECRET };
  const secret: V1Secret = { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { key } };
  if (await api.create('secrets', secret)) return key;
  throw new Error(
    `The Secret ${KEY_SECRET} exists, but WEIR_OPERATOR_KEY does not hold it yet. A restart will pick it up`,
  );
}

export async function runOperator(env: NodeJS.ProcessEnv): Promise<void> {
  const log = pino({ base: undefined }, pino.destination(2));
  const defaults = readDefaults(env.WEIR_JOB_DEFAULTS);
  const api = new KubeApi();
  const controller = new Controller({ api, defaults, key: env.WEIR_OPERATOR_KEY || (await createKey(api)), log });
  // Intent is saved before each action, so there is never anything to finish first.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(0));

  let isReady = false;
  createServer(({ url }, response) => response.writeHead(url === '/readyz' && !isReady ? 503 : 200).end()).listen(
    HEALTH_PORT,
  );
  await controller.start(new AbortController().signal);
  isReady = true;
  log.info('Watching StreamJobs in all namespaces');
}
