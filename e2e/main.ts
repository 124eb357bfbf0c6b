/** `npm run cluster:up`, `npm run cluster:down` and `npm run e2e`. */
import { Command, Option } from 'commander';
import { messageOf } from '../api/errors.ts';
import { choosePlatform } from './cluster/choose-platform.ts';
import { tearDown } from './cluster/environment.ts';
import { withNewCluster } from './cluster/new-cluster.ts';
import { runAloud } from './cluster/programs.ts';
import { installKafka } from './services/kafka.ts';
import { installMinio } from './services/minio.ts';

const LASTING_CLUSTER = 'weir-cluster';
/** kafkajs sets a negative timeout on every idle connection. */
const NODE = [process.execPath, '--disable-warning=TimeoutNegativeWarning'];
const NODE_TEST = [...NODE, '--test', '--test-concurrency=1', '--test-reporter=spec'];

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
