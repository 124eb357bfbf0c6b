/** Runs a SQL script to its end on either engine, and times it from the opening of its input. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa, type ResultPromise } from 'execa';
import { MEMORY_MIB } from '../engines.ts';
import { FLINK_JARS, flinkMemory, flinkSettings, installFlink, JOBS_JAR, java } from '../flink.ts';
import { scratchFolder } from '../folders.ts';
import { hasOpen, measure } from '../measure.ts';
import { weirRun } from '../weir.ts';

export interface SqlRun {
  script: string;
  parallelism: number;
  /** The folder that the script reads. A run without it is not timed. */
  timedInput?: string;
}

const POLL_MS = 25;

export async function runOnWeir({ script, parallelism, timedInput }: SqlRun): Promise<number> {
  await using folder = await scratchFolder();
  const job = join(folder.path, 'job.sql');
  writeFileSync(job, script);
  const command = weirRun(job, join(folder.path, 'state'), {}, [
    `spec.parallelism=${parallelism}`,
    'spec.checkpoint.interval=10s',
    `spec.resources.limits.memory=${Math.floor(MEMORY_MIB / parallelism)}Mi`,
  ]);
  return (await measure(command, timedInput)).wallSeconds;
}

/** One JVM runs every job, so Flink's code is compiled from the second on, while Weir always starts cold. */
export class FlinkSql implements AsyncDisposable {
  #jvm?: ResultPromise;
  #replies?: AsyncIterator<unknown>;

  async run({ script, parallelism, timedInput }: SqlRun): Promise<number> {
    const jvm = await this.#start();
    await using folder = await scratchFolder();
    const settings = {
      ...flinkSettings(folder.path, 'rocksdb', MEMORY_MIB),
      'parallelism.default': parallelism,
      'restart-strategy.type': 'none',
      'table.local-time-zone': 'UTC',
      // Nexmark's own values.
      'table.exec.mini-batch.enabled': true,
      'table.exec.mini-batch.allow-latency': '2s',
      'table.exec.mini-batch.size': 50_000,
    };
    const statements = script.split(';').filter((statement) => statement.trim() !== '');
    let startedAt = timedInput === undefined ? Date.now() : undefined;
    const watcher = setInterval(() => {
      if (startedAt === undefined && hasOpen(String(jvm.process.pid), `${timedInput}/`)) startedAt = Date.now();
    }, POLL_MS);
    jvm.process.stdin!.write(`${JSON.stringify({ settings, statements })}\n`);
    const { value: endedAt } = await this.#replies!.next().finally(() => clearInterval(watcher));
    if (startedAt === undefined) throw new Error(`${timedInput} was read too quickly to be timed`);
    return (Number(endedAt) - startedAt) / 1000;
  }

  /** The process is wrapped, since to await it is to wait for its end. */
  async #start(): Promise<{ process: ResultPromise }> {
    // A job that fails ends its JVM.
    if (this.#jvm?.nodeChildProcess.exitCode !== null) {
      await installFlink();
      const { heapMiB } = flinkMemory(MEMORY_MIB, 'rocksdb');
      const [file, ...args] = java(heapMiB, `${JOBS_JAR}:${FLINK_JARS}`, 'dev.weir.bench.Sql');
      this.#jvm = execa(file!, args, { killSignal: 'SIGKILL' });
      this.#replies = this.#jvm[Symbol.asyncIterator]();
    }
    return { process: this.#jvm };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#jvm?.kill();
    await Promise.allSettled([this.#jvm]);
  }
}
