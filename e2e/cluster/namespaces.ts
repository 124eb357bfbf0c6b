import { join } from 'node:path';
import type { Platform } from './platform.ts';
import { ROOT, run, runAloud } from './programs.ts';

const numberOf = (node: string): string => node.replace('node', '');

/** Nodes are Linux namespaces, made by cluster.sh. Needs root on Debian 12, and installs the rest. */
export function namespaces(folder: string): Platform {
  const cluster = ['env', `CLUSTER_DIR=${folder}`, join(ROOT, 'e2e/cluster.sh')];
  const shell = [...cluster, 'exec', '--'];
  return {
    description: 'e2e/cluster.sh',
    folder,
    shell,
    async up() {
      await runAloud`${cluster} up`;
    },
    async down() {
      await run`${cluster} down`;
    },
    async provideImage(image) {
      await runAloud`${cluster} build ${image}`;
    },
    hostAddress: async () => (await run`${shell} printenv CLUSTER_CONTROL_IP`).stdout,
    stopNode: (node) => run`${cluster} node stop ${numberOf(node)}`,
    startNode: (node) => run`${cluster} node start ${numberOf(node)}`,
    onNode: async (node, command) => (await run`${cluster} node exec ${numberOf(node)} -- ${command}`).stdout,
  };
}
