/** The commands that run a scenario, with the same memory in all, the same checkpoints and exactly-once output. */
import { join } from 'node:path';
import type { EngineName } from './benchmark.ts';
import { assignments, FLINK_JARS, flinkMemory, flinkSettings, installFlink, JOBS_JAR, java } from './flink.ts';
import type { Scenario } from './scenario.ts';
import { weirRun } from './weir.ts';

export const MEMORY_MIB = 2048;

export interface Launch {
  engine: EngineName;
  scenario: Scenario;
  parallelism: number;
  checkpointInterval?: string;
}

export async function commandFor(launch: Launch, state: string, params: Record<string, string>): Promise<string[]> {
  const { engine, scenario, parallelism, checkpointInterval = '10s' } = launch;
  const allParams = { ...params, scenario: scenario.name };
  if (engine === 'weir') {
    return weirRun(join(import.meta.dirname, 'scenarios', scenario.weirJob), state, allParams, [
      `spec.parallelism=${parallelism}`,
      `spec.checkpoint.interval=${checkpointInterval}`,
      `spec.resources.limits.memory=${Math.floor(MEMORY_MIB / parallelism)}Mi`,
    ]);
  }
  await installFlink();
  const backend = engine === 'flink' ? 'rocksdb' : 'hashmap';
  // One JVM holds the JobManager and a TaskManager, so Flink's exchange crosses no socket.
  return [
    ...java(
      flinkMemory(MEMORY_MIB, backend).heapMiB,
      `${JOBS_JAR}:${FLINK_JARS}`,
      `dev.weir.bench.${scenario.flinkClass}`,
    ),
    ...assignments({
      ...flinkSettings(state, backend, MEMORY_MIB),
      'parallelism.default': parallelism,
      'execution.checkpointing.interval': checkpointInterval,
      'restart-strategy.type': 'none',
      ...allParams,
    }),
  ];
}
