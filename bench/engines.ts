import { join } from 'node:path';
import { execa } from 'execa';
import type { Scenario } from './scenario.ts';

export interface Folders {
  input: string;
  output: string;
  state: string;
}

export interface Engine<Job = Scenario> {
  name: string;
  /** Runs the scenario to the end of its input: one worker, RocksDB, a checkpoint every 10 s, exactly-once files. */
  command(scenario: Job, folders: Folders): string[];
}

const ROOT = join(import.meta.dirname, '..');
export const CACHE = join(ROOT, '.cache/bench');

export const weir: Engine<Pick<Scenario, 'weirJob'>> = {
  name: 'Weir',
  command: (scenario, { input, output, state }) => [
    ...[process.execPath, join(ROOT, 'bin/weir.js'), 'run', scenario.weirJob, '--state-dir', state],
    ...['--param', `in=${input}`, '--param', `out=${output}`, '-D', 'spec.checkpoint.interval=10s'],
  ],
};

export const flink: Engine = {
  name: 'Flink',
  command: (scenario, { input, output, state }) => [
    // The heap of a default TaskManager, here shared with the JobManager, and the collector with the best throughput.
    ...['java', '-Xmx512m', '-XX:+UseParallelGC', '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn'],
    ...['-cp', `${CACHE}/flink/classes:${CACHE}/flink/dependency/*`, scenario.flinkClass, input, output, state],
  ],
};

/** Fetches Flink from Maven Central and compiles the jobs. Maven repeats neither when nothing has changed. */
export async function installFlink(): Promise<void> {
  await execa({ cwd: join(import.meta.dirname, 'flink') })`mvn -B -q dependency:copy-dependencies compile`;
}
