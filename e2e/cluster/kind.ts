import { mkdir, rm } from 'node:fs/promises';
import { isIPv4 } from 'node:net';
import { join } from 'node:path';
import type { Platform } from './platform.ts';
import { run, runAloud } from './programs.ts';

const CONFIG = {
  apiVersion: 'kind.x-k8s.io/v1alpha4',
  kind: 'Cluster',
  nodes: [{ role: 'control-plane' }, { role: 'worker' }, { role: 'worker' }],
};

export async function hasKind(): Promise<boolean> {
  const works = async (...command: string[]): Promise<boolean> => !(await run({ reject: false })`${command}`).failed;
  return (await works('kind', 'version')) && (await works('docker', 'info'));
}

/** Nodes are Docker containers. Needs kubectl and helm on the PATH. */
export function kind(name: string, folder: string): Platform {
  const kubeconfig = join(folder, 'kubeconfig');
  return {
    description: 'kind',
    folder,
    shell: ['env', `KUBECONFIG=${kubeconfig}`],
    async up() {
      await mkdir(folder);
      const create = runAloud({ stdin: 'pipe', input: JSON.stringify(CONFIG) });
      await create`kind create cluster --name ${name} --kubeconfig ${kubeconfig} --config - --wait 5m`;
    },
    async down() {
      await run`kind delete cluster --name ${name} --kubeconfig ${kubeconfig}`;
      await rm(folder, { recursive: true, force: true });
    },
    async provideImage(image) {
      await runAloud`docker build --tag ${image} .`;
      await runAloud`kind load docker-image --name ${name} ${image}`;
    },
    async hostAddress() {
      const { stdout } =
        await run`docker network inspect kind --format ${'{{range .IPAM.Config}}{{.Gateway}} {{end}}'}`;
      return stdout.split(' ').find(isIPv4)!;
    },
    stopNode: (node) => run`docker kill ${node}`,
    startNode: (node) => run`docker start ${node}`,
    onNode: async (node, command) => (await run`docker exec ${node} ${command}`).stdout,
  };
}
