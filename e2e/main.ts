/** `npm run cluster:up`, `npm run cluster:down` and `npm run e2e`. */
import { existsSync } from 'node:fs';
import { Command, Option } from 'commander';
import { messageOf } from '../api/errors.ts';
import { choosePlatform } from './cluster/choose-platform.ts';
import { setUp, tearDown } from './cluster/environment.ts';
import { Kubectl } from './cluster/kubectl.ts';
import type { Platform } from './cluster/platform.ts';
import { failStepsOnSignal, runAloud } from './cluster/programs.ts';
import { installKafka } from './services/kafka.ts';
import { installMinio } from './services/minio.ts';

const LASTING_CLUSTER = 'weir-cluster';
/** kafkajs sets a negative timeout on every idle connection. */
const NODE = [process.execPath, '--disable-warning=TimeoutNegativeWarning'];
const NODE_TEST = [...NODE, '--test', '--test-concurrency=1', '--test-reporter=spec'];

/** Sets a cluster up and uses it. After a failure or an interruption it shows what the cluster knew, and removes it. */
async function withNewCluster(name: string, use: (platform: Platform) => Promise<void>): Promise<void> {
  const platform = await choosePlatform(name);
  if (existsSync(platform.folder))
    throw new Error(`${platform.folder} holds a cluster: run npm run cluster:down first`);
  console.error(`Starting Kubernetes with ${platform.description}`);
  failStepsOnSignal();
  try {
    await setUp(platform);
    await use(platform);
  } catch (error) {
    console.error(await new Kubectl(platform).diagnose().catch(() => 'The cluster could not be asked for its logs.'));
    await tearDown(platform);
    throw error;
  }
}

async function up(): Promise<void> {
  await withNewCluster(LASTING_CLUSTER, async (platform) => {
    console.log(`
Weir, Kafka (kafka:9092, with sample orders) and MinIO are running. For a shell in which kubectl works:

  ${platform.shell.join(' ')} bash

  kubectl apply -f examples/totals.yaml
  kubectl wait --for=condition=Ready streamjob/totals --timeout=2m
  kubectl get streamjobs,pods

Leave that shell and run npm run cluster:down to remove it all.`);
  });
}

async function testOnCluster(all: boolean): Promise<void> {
  const files = all ? 'e2e/cluster/**/*.test.ts' : 'e2e/cluster/*.test.ts';
  const name = `weir-e2e-${process.pid}`;
  await withNewCluster(name, async (platform) => {
    await runAloud({ env: { WEIR_E2E_CLUSTER: name } })`${platform.shell} ${NODE_TEST} ${files}`;
    await tearDown(platform);
  });
}

async function testServices(all: boolean): Promise<void> {
  await runAloud`${NODE_TEST} e2e/*.test.ts ${all ? ['e2e/kafka/slow/*.test.ts'] : []}`;
}

const program = new Command('e2e');
program.hook('preAction', async (_, command) => {
  if (command.name() === 'down') return;
  await installMinio();
  await installKafka();
});
program.command('up').action(up);
program.command('down').action(async () => tearDown(await choosePlatform(LASTING_CLUSTER)));
program
  .command('test')
  .addOption(new Option('--only <part>', 'run one of the two parts').choices(['cluster', 'services']))
  .option('--all', 'also run the slow scenarios, on the cluster and on Kafka', false)
  .action(async ({ only, all }: { only?: string; all: boolean }) => {
    if (only !== 'services') await testOnCluster(all);
    if (only !== 'cluster') await testServices(all);
  });

try {
  await program.parseAsync();
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
