/** `npm run chaos`. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { ExecaError, execa } from 'execa';
import { tearDown } from '../cluster/environment.ts';
import { withNewCluster } from '../cluster/new-cluster.ts';
import { runAloud } from '../cluster/programs.ts';
import { installKafka } from '../services/kafka.ts';
import { installMinio } from '../services/minio.ts';
import type { ChaosOptions } from './run.ts';

/** The namespaces keep every fault to the run's own processes, disks and links, which all end with it. */
const ISOLATED = 'unshare --net --mount --pid --mount-proc --kill-child tini --'.split(' ');

function command(script: string, options: object): string[] {
  return [process.execPath, ...process.execArgv, join(import.meta.dirname, script), JSON.stringify(options)];
}

async function runLocally(options: Omit<ChaosOptions, 'folder'>): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'weir-chaos-'));
  console.error(`Seed ${options.seed}. The logs are in ${folder}, which is kept after a failure`);
  await execa({ stdio: 'inherit', killSignal: 'SIGKILL' })`${ISOLATED} ${command('run.ts', { ...options, folder })}`;
  await rm(folder, { recursive: true });
}

async function runOnCluster(options: Omit<ChaosOptions, 'folder'>): Promise<void> {
  const name = `weir-chaos-${process.pid}`;
  await withNewCluster(name, async (platform) => {
    await runAloud({ env: { WEIR_E2E_CLUSTER: name } })`${platform.shell} ${command('cluster-run.ts', options)}`;
    await tearDown(platform);
  });
}

const { cluster, ...options } = new Command('chaos')
  .option('--seed <text>', 'chooses the faults, their order, their aims and their lengths', '1')
  .option('--short', 'one or two faults of each kind', false)
  .option('--without-commit-recovery', 'breaks a copy of the build, to show that the check then fails', false)
  .addOption(new Option('--cluster', 'the faults of pods and nodes, on Kubernetes').conflicts('withoutCommitRecovery'))
  .parse()
  .opts<Omit<ChaosOptions, 'folder'> & { cluster?: true }>();

await installMinio();
await installKafka();
try {
  await (cluster ? runOnCluster : runLocally)(options);
  console.log('Passed');
} catch (error) {
  console.error(error instanceof ExecaError ? 'FAILED' : error);
  process.exitCode = 1;
}
