/** The compiled operator as a process, with the command, the settings and the rights that the chart gives its pod. */
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { V1Deployment } from '@kubernetes/client-node';
import { execa, type ResultPromise } from 'execa';
import { ROOT } from '../../e2e/cluster/programs.ts';
import { SERVICE_ACCOUNT } from '../../operator/kubernetes/connection.ts';

const run = execa({ cwd: ROOT });
/** In a mount namespace of its own, so that the machine's /run is untouched. */
const AS_IN_A_POD = `mount -t tmpfs tmpfs /run && mkdir -p ${SERVICE_ACCOUNT} && cp "$0"/* ${SERVICE_ACCOUNT} && exec "$@"`;

export async function startOperator(folder: string, server: URL): Promise<{ operator: ResultPromise }> {
  await run`helm install weir charts/weir --set operator.replicas=0 --set storage.url=s3://simulated`;
  const account = join(folder, 'account');
  mkdirSync(account);
  writeFileSync(join(account, 'token'), (await run`kubectl create token weir-operator --duration=2h`).stdout);
  writeFileSync(join(account, 'ca.crt'), readFileSync(join(folder, 'pki/ca.crt')));
  writeFileSync(join(account, 'namespace'), 'default');

  const { spec }: V1Deployment = JSON.parse((await run`kubectl get deployment weir-operator --output=json`).stdout);
  const { command, env } = spec!.template.spec!.containers[0]!;
  const args = command!.slice(1).map((arg) => arg.replace('/app/', ''));
  const settings = Object.fromEntries(env!.map(({ name, value }) => [name, value]));
  const options = {
    env: { ...settings, KUBERNETES_SERVICE_HOST: server.hostname, KUBERNETES_SERVICE_PORT: server.port },
    stderr: 'pipe',
    buffer: false,
    reject: false,
  } as const;
  return { operator: run(options)`unshare --mount sh -c ${AS_IN_A_POD} ${account} ${process.execPath} ${args}` };
}
