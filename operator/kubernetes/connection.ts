/** How to reach the API server, and as whom. */
import { readFileSync } from 'node:fs';
import { Agent, type RequestOptions } from 'node:https';
import { isIPv6 } from 'node:net';
import type { KubeConfig } from '@kubernetes/client-node';

export const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

export interface Connection {
  server: string;
  /** That of the current context, or the pod's own. */
  namespace: string;
  /** Asked for each request, because tokens expire. */
  credentials(): Promise<RequestOptions>;
}

/** The client's `KubeConfig` does this too, but importing it loads every generated API: 80 MiB. */
export function podConnection({
  KUBERNETES_SERVICE_HOST: host,
  KUBERNETES_SERVICE_PORT: port,
}: NodeJS.ProcessEnv): Connection {
  if (!host) throw new Error('The operator runs in a pod. Install it with: helm install weir charts/weir');
  const read = (file: string): string => readFileSync(`${SERVICE_ACCOUNT}/${file}`, 'utf8').trim();
  const agent = new Agent({ ca: read('ca.crt'), keepAlive: true, timeout: 30_000 });
  return {
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    namespace: read('namespace'),
    credentials: async () => ({ agent, headers: { authorization: `Bearer ${read('token')}` } }),
  };
}

/** As kubectl would connect. */
export async function userConnection(): Promise<Connection> {
  const config: KubeConfig = new (await import('@kubernetes/client-node')).KubeConfig();
  config.loadFromDefault();
  const server = config.getCurrentCluster()?.server;
  if (!server) throw new Error('The kubeconfig has no current cluster');
  return {
    server,
    namespace: config.getContextObject(config.getCurrentContext())?.namespace ?? 'default',
    async credentials() {
      const options: RequestOptions = {};
      await config.applyToHTTPSOptions(options);
      return options;
    },
  };
}
