import type { StepMetric } from '../dataflow/assembly.ts';
import type { Dataflow } from '../dataflow/dataflow.ts';
import type { StateTable } from '../state/state-table.ts';
import type { WorkerLoad } from './protocol.ts';

/** All the work of the event loop, which includes the parsing that sources do outside their tasks. */
export function busyMs(): number {
  return performance.eventLoopUtilization().active;
}

export function workerLoad({ assembly: { sources, gates } }: Dataflow): WorkerLoad {
  const recordsOf = (tasks: readonly { recordsIn: number }[]): number =>
    tasks.reduce((sum, task) => sum + task.recordsIn, 0);
  const backlogs = sources.flatMap((task) => task.splits.backlogs());
  const backlog = backlogs.length > 0 ? backlogs.reduce((sum, records) => sum + records) : undefined;
  return { busyMs: busyMs(), read: recordsOf(sources), keyed: recordsOf(gates), backlog };
}

/** Reads off the plain numbers that the hot path counts in. An empty step stands for the whole worker. */
export function workerMetrics(dataflow: Dataflow, table: StateTable): StepMetric[] {
  const { sources, gates, sinks, metrics } = dataflow.assembly;
  const counter = (step: string, name: string, value: number): StepMetric => ({ type: 'counter', step, name, value });
  const gauge = (step: string, name: string, value: number): StepMetric => ({ type: 'gauge', step, name, value });
  const tasks = [
    ...sources.map((task) => ({ name: task.node.name, task })),
    ...gates.map((task) => ({ name: task.name, task })),
  ];
  return [
    ...tasks.map(({ name, task }) => counter(name, 'records_in', task.recordsIn)),
    ...tasks
      .map(({ name, task }) => gauge(name, 'watermark_timestamp_seconds', task.watermark / 1000))
      .filter(({ value }) => Number.isFinite(value)),
    ...sinks.map((sink) => counter(sink.node.name, 'records_written', sink.recordsIn)),
    counter('', 'busy_seconds', busyMs() / 1000),
    counter('', 'state_reads', table.reads),
    counter('', 'state_cache_misses', table.misses),
    gauge('', 'state_cache_bytes', table.cache.pages.bytes),
    gauge('', 'resident_memory_bytes', process.memoryUsage.rss()),
    ...metrics,
  ];
}
