/** Trials of Weir alone, at the limits that it claims. Each job checks its own results and fails if they are wrong. */
import { globSync, readFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { CheckpointReport } from '../api/job-control.ts';
import { CACHE, weir } from './engines.ts';
import { measure } from './measure.ts';

export interface Trial {
  name: string;
  description: string;
  size: number;
  settings: string[];
}

const LIMIT = 'spec.resources.limits.memory=512Mi';

export const TRIALS: Trial[] = [
  {
    name: 'large-state',
    description: 'keys of 1,000 random bytes, in a worker with 512 MiB',
    size: 5_000_000,
    settings: [LIMIT],
  },
  { name: 'timers', description: 'pending timers, in a worker with 512 MiB', size: 10_000_000, settings: [LIMIT] },
  {
    name: 'back-pressure',
    description: 'records of 5 ms each through two workers, with a checkpoint every second',
    size: 12_000,
    settings: ['spec.parallelism=2', 'spec.checkpoint.interval=1s'],
  },
  { name: 'collections', description: 'elements in one list and one map, against ten', size: 1_000_000, settings: [] },
];

export async function runTrial({ name, description, settings }: Trial, size: number): Promise<void> {
  console.log(`\n${name}: ${size.toLocaleString('en')} ${description}`);
  const folder = await mkdtemp(join(CACHE, 'run-'));
  const [state, output] = [join(folder, 'state'), join(folder, 'output')];
  const checkpoints = new Map<number, CheckpointReport>();
  const noteCheckpoint = (): void => {
    for (const file of globSync('streamjob.json', { cwd: state })) {
      const last = JSON.parse(readFileSync(join(state, file), 'utf8')).status?.lastCheckpoint as
        | CheckpointReport
        | undefined;
      if (last) checkpoints.set(last.id, last);
    }
  };
  const watcher = setInterval(noteCheckpoint, 100);
  try {
    const command = weir.command(
      { weirJob: join(import.meta.dirname, `trials/${name}.job.ts`) },
      { input: '', output, state },
    );
    const usage = await measure([
      ...command,
      '--param',
      `size=${size}`,
      ...settings.flatMap((setting) => ['-D', setting]),
    ]);
    noteCheckpoint();
    const all = [...checkpoints.values()];
    const mebibytes = (bytes: number): number => Math.round(bytes / 2 ** 20);
    console.table({
      'wall, s': Number(usage.wallSeconds.toFixed(1)),
      'peak resident memory of the largest process, MiB': mebibytes(usage.largestProcessBytes),
      'largest checkpoint, MiB': mebibytes(Math.max(...all.map((one) => one.fullBytes))),
      'checkpoints seen': all.length,
      'longest checkpoint, ms': Math.max(...all.map((one) => one.durationMs)),
    });
    const lines = globSync('*', { cwd: output }).flatMap(
      (file) => readFileSync(join(output, file), 'utf8').match(/.+/g) ?? [],
    );
    console.log(lines.length > 4 ? `${lines.length} results` : lines.join('\n'));
  } finally {
    clearInterval(watcher);
    await rm(folder, { recursive: true, force: true });
  }
}
