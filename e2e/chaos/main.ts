/** `npm run chaos`. Its namespaces keep every fault to the run's own processes, disks and links, which end with it. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { execa } from 'execa';
import { installKafka } from '../services/kafka.ts';
import { installMinio } from '../services/minio.ts';
import type { ChaosOptions } from './run.ts';

const ISOLATED = 'unshare --net --mount --pid --mount-proc --kill-child tini --'.split(' ');

const options = new Command('chaos')
  .option('--seed <text>', 'chooses the faults, their order, their aims and their lengths', '1')
  .option('--short', 'one or two faults of each kind', false)
  .option('--without-commit-recovery', 'breaks a copy of the build, to show that the check then fails', false)
  .parse()
  .opts<Omit<ChaosOptions, 'folder'>>();

await installMinio();
await installKafka();
const folder = await mkdtemp(join(tmpdir(), 'weir-chaos-'));
console.error(`Seed ${options.seed}. The logs are in ${folder}, which is kept after a failure`);
const run = [...process.execArgv, join(import.meta.dirname, 'run.ts'), JSON.stringify({ ...options, folder })];
const { failed } = await execa({
  stdio: 'inherit',
  reject: false,
  killSignal: 'SIGKILL',
})`${ISOLATED} ${process.execPath} ${run}`;
if (!failed) await rm(folder, { recursive: true });
console.log(failed ? 'FAILED' : 'Passed');
process.exitCode = failed ? 1 : 0;
