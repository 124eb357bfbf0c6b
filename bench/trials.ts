/** Trials of Weir alone, at the limits that it claims. Each job checks its own results and fails if they are wrong. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CheckpointReport } from '../api/job-control.ts';
import type { Benchmark } from './benchmark.ts';
import { scratchFolder } from './folders.ts';
import { measure } from './measure.ts';
import { committedFiles } from './records.ts';
import { figure, megabytes, printRow } from './report.ts';
import { weirRun, weirStatus } from './weir.ts';

interface Trial {
  name: string;
  description: string;
  size: number;
  settings: string[];
}

const LIMIT = 'spec.resources.limits.memory=512Mi';

const ALL: Trial[] = [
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

async function runTrial({ name, description, settings }: Trial, size: number): Promise<void> {
  await using folder = await scratchFolder();
  const [state, out] = [join(folder.path, 'state'), join(folder.path, 'output')];
  const checkpoints = new Map<number, CheckpointReport>();
  const noteCheckpoint = (): void => {
    const last = weirStatus(state)?.lastCheckpoint;
    if (last) checkpoints.set(last.id, last);
  };
  const watcher = setInterval(noteCheckpoint, 100);
  const job = join(import.meta.dirname, `trials/${name}.job.ts`);
  const usage = await measure(weirRun(job, state, { out, size }, settings)).finally(() => clearInterval(watcher));
  noteCheckpoint();
  const all = [...checkpoints.values()];
  const lines = committedFiles(out).flatMap((file) => readFileSync(file, 'utf8').match(/.+/g) ?? []);
  printRow({
    Trial: `${figure(size)} ${description}`,
    'Wall, s': figure(usage.wallSeconds),
    'Largest process': megabytes(usage.largestProcessBytes),
    'Largest checkpoint': megabytes(Math.max(...all.map((one) => one.fullBytes))),
    Checkpoints: figure(all.length),
    'Longest, ms': figure(Math.max(...all.map((one) => one.durationMs))),
    Results: lines.length > 4 ? figure(lines.length) : lines.join(' '),
  });
}

export const TRIALS: Benchmark[] = ALL.map((trial) => ({
  name: `trial-${trial.name}`,
  run: ({ scale }) => runTrial(trial, Math.ceil((trial.size * scale) / 10) * 10),
}));
