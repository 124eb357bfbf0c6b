/** SQL scripts with the rows that Flink gave for them, run through the command line. */
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa, type ResultPromise } from 'execa';
import { temporaryFolder } from '../runtime/savepoint/scratch-files.ts';
import { hasHaltedMidway } from '../test/halting-source.ts';
import { assertSameRows, committedLines, linesOf } from '../test/sql-rows.ts';
import type { Case, Suite } from './suite.ts';

const MAIN = join(import.meta.dirname, '../cli/main.ts');
const HALTING_JOB = join(import.meta.dirname, 'sql-halting-job.ts');
const PATIENCE_MS = 180_000;

interface Run {
  /** The case's folder, and the one that its `${IN}` stands for. */
  folder: string;
  input: string;
  work: string;
}

function weir({ input, work }: Run, file: string, parallelism: number, more: string[] = []): ResultPromise {
  const params = [`IN=${input}`, `OUT=${join(work, 'out')}`].flatMap((param) => ['--param', param]);
  const args = ['run', file, '--state-dir', join(work, 'state'), '--port', '0', '-p', String(parallelism)];
  return execa(process.execPath, [MAIN, ...args, ...params, ...more], { reject: false, timeout: PATIENCE_MS });
}

/** The inputs take milliseconds, so the first run's sources hold back their end until it has been killed. */
async function killMidway(run: Run, parallelism: number): Promise<void> {
  const halts = join(run.work, 'halts.jsonl');
  const params = ['--param', `SCRIPT=${join(run.folder, 'job.sql')}`, '--param', `HALTS=${halts}`];
  const process = weir(run, HALTING_JOB, parallelism, [...params, '-D', 'spec.checkpoint.interval=200ms']);
  const reports = (): string[] => (existsSync(halts) ? linesOf(readFileSync(halts, 'utf8')) : []);
  let ended: string | undefined;
  void process.then(({ stderr }) => {
    ended = String(stderr);
  });
  try {
    while (!hasHaltedMidway(reports().map((line) => JSON.parse(line)))) {
      assert.equal(ended, undefined, `the job ended before it was killed:\n${ended}`);
      await sleep(20);
    }
  } finally {
    process.kill('SIGKILL');
    await process;
  }
}

async function check(place: Omit<Run, 'work'>, parallelism: number, killedAt?: number): Promise<undefined> {
  await using work = await temporaryFolder();
  const run = { ...place, work: work.path };
  if (killedAt) await killMidway(run, killedAt);
  const { exitCode, stderr } = await weir(run, join(run.folder, 'job.sql'), parallelism);
  assert.equal(exitCode, 0, String(stderr));
  const { status } = JSON.parse(readFileSync(join(run.work, 'state/streamjob.json'), 'utf8'));
  assert.equal(status.lastRestore !== undefined, killedAt !== undefined, 'only a job that was killed is restored');
  const expected = linesOf(readFileSync(join(run.folder, 'expected.jsonl'), 'utf8'));
  assertSameRows(committedLines(join(run.work, 'out')), expected);
}

export const flinkSql: Suite = {
  folder: 'sql',
  load: (path) =>
    readdirSync(join(path, 'cases')).flatMap((name): Case[] => {
      const folder = join(path, 'cases', name);
      const place = { folder, input: name.startsWith('nexmark-') ? path : folder };
      return [
        { id: `${name} at parallelism 1`, run: () => check(place, 1) },
        { id: `${name} at parallelism 2`, run: () => check(place, 2) },
        { id: `${name} killed at parallelism 1, restored at 2`, run: () => check(place, 2, 1) },
        { id: `${name} killed at parallelism 2, restored at 1`, run: () => check(place, 1, 2) },
      ];
    }),
};
