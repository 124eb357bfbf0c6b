/** How Flink is installed and configured, for jobs in one JVM and on a cluster alike. */
import { join } from 'node:path';
import { execa } from 'execa';
import { CACHE } from './folders.ts';

export type FlinkSettings = Record<string, string | number | boolean>;
export type Backend = 'rocksdb' | 'hashmap';

export const JOBS_JAR = join(CACHE, 'flink/jobs.jar');
export const FLINK_JARS = join(CACHE, 'flink/dependency/*');

let installed: Promise<unknown> | undefined;

/** Fetches Flink from Maven Central and builds the jobs. Maven repeats neither when nothing has changed. */
export async function installFlink(): Promise<void> {
  installed ??= execa({ cwd: join(import.meta.dirname, 'flink') })`mvn -B -q dependency:copy-dependencies package`;
  await installed;
}

/** Shares out a process's memory. The rest is for network buffers and the JVM itself. */
export function flinkMemory(totalMiB: number, backend: Backend): { heapMiB: number; managedMiB: number } {
  const [heap, managed] = backend === 'rocksdb' ? [0.35, 0.5] : [0.85, 0];
  return { heapMiB: Math.round(totalMiB * heap), managedMiB: Math.round(totalMiB * managed) };
}

/** The parallel collector has the best throughput. */
export function java(heapMiB: number, classPath: string, main: string): string[] {
  const opens = ['lang', 'util'].map((name) => `--add-opens=java.base/java.${name}=ALL-UNNAMED`);
  const logging = '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn';
  return ['java', `-Xmx${heapMiB}m`, '-XX:+UseParallelGC', ...opens, logging, '-cp', classPath, main];
}

export function flinkSettings(stateFolder: string, backend: Backend, totalMiB: number): FlinkSettings {
  return {
    'execution.runtime-mode': 'STREAMING',
    'execution.checkpointing.interval': '10s',
    'execution.checkpointing.incremental': true,
    'execution.checkpointing.dir': `file://${stateFolder}/checkpoints`,
    'state.backend.type': backend,
    'state.backend.rocksdb.use-bloom-filter': true,
    'taskmanager.memory.managed.size': `${flinkMemory(totalMiB, backend).managedMiB}m`,
    'pipeline.object-reuse': true,
    // Fails a job that would fall back from POJOs to Kryo.
    'pipeline.generic-types': false,
    'io.tmp.dirs': stateFolder,
    'rest.address': '127.0.0.1',
    'rest.bind-address': '127.0.0.1',
    'jobmanager.rpc.address': '127.0.0.1',
    'jobmanager.bind-host': '127.0.0.1',
    'taskmanager.host': '127.0.0.1',
    'taskmanager.bind-host': '127.0.0.1',
  };
}

export function assignments(settings: FlinkSettings): string[] {
  return Object.entries(settings).map(([name, value]) => `${name}=${value}`);
}
