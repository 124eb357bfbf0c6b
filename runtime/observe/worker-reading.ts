/** What a worker tells the coordinator about itself once a second. Counts run from the start of the worker. */
import { statfsSync } from 'node:fs';
import type { StateFigures } from '../../api/diagnostics.ts';
import type { Dataflow } from '../dataflow/dataflow.ts';
import type { GateTask } from '../dataflow/gate-task.ts';
import type { SourceTask } from '../dataflow/source-task.ts';
import { describeKey } from '../dataflow/step-error.ts';
import { isKeyed } from '../state/descriptors.ts';
import { busyMs } from '../worker/worker-metrics.ts';
import type { WorkerState } from '../worker/worker-state.ts';

export interface NodeReading {
  records: number;
  busyMs: number;
  backPressuredMs: number;
  watermark?: number;
  isIdle?: boolean;
  backlog?: number;
  slowestSplit?: string;
  frequentKeys?: { key: string; share: number }[];
}

export interface WorkerReading {
  /** On the worker's own clock. */
  at: number;
  busyMs: number;
  /** Sources, queued steps and sinks, by id. */
  nodes: Record<string, NodeReading>;
  /** By the edge's position in the graph. Null where it has no queue. */
  edges: (number | null)[];
  /** Absent until restored state has been measured. */
  states?: StateFigures[];
  cache: { bytes: number; limitBytes: number; reads: number; misses: number; reloads: number };
  rocksdb?: Record<string, number>;
  memoryBytes: number;
  volume: { usedBytes: number; bytes: number };
}

function readTask(task: SourceTask | GateTask, now: number): NodeReading {
  return {
    records: task.recordsIn,
    busyMs: task.busyMs,
    backPressuredMs: task.backPressure.totalMs(now),
    watermark: Number.isFinite(task.watermark) ? task.watermark : undefined,
    isIdle: task.isIdle || task.ended,
  };
}

function readSource(task: SourceTask, now: number): NodeReading {
  const backlogs = task.splits.backlogs();
  return {
    ...readTask(task, now),
    backlog: backlogs.length > 0 ? backlogs.reduce((sum, records) => sum + records) : undefined,
    slowestSplit: task.node.eventTime && task.splits.furthestBehind(),
  };
}

function readGate(task: GateTask, now: number): NodeReading {
  const frequentKeys = task.keySampler.read().map(({ key, share }) => ({ key: describeKey(key), share }));
  return { ...readTask(task, now), frequentKeys };
}

function readStates({ descriptors, census }: WorkerState): StateFigures[] | undefined {
  const states: StateFigures[] = [];
  for (const { id, uid, name, kind, ttlMs } of descriptors) {
    const size = census.sizeOf(id);
    if (size === undefined) return undefined;
    if (isKeyed({ kind })) states.push({ step: uid, name, kind, ttlMs, ...size });
  }
  return states;
}

export function readWorker(dataflow: Dataflow, state: WorkerState, cacheLimit: number, folder: string): WorkerReading {
  const { sources, gates, sinks, channels } = dataflow.assembly;
  const { cache, reads, misses, reloads, store } = state.table;
  const { bsize, blocks, bfree, bavail } = statfsSync(folder);
  const at = performance.now();
  const nodes: WorkerReading['nodes'] = Object.fromEntries([
    ...sources.map((task) => [task.node.uid, readSource(task, at)]),
    ...gates.map((task) => [task.id, readGate(task, at)]),
  ]);
  for (const { node, recordsIn, waiting } of sinks)
    nodes[node.uid] = { ...nodes[node.uid], records: recordsIn, busyMs: waiting.totalMs(at), backPressuredMs: 0 };
  const edges: WorkerReading['edges'] = [];
  for (const [edge, senders] of channels) edges[edge] = senders.values().reduce((sum, { records }) => sum + records, 0);
  return {
    at,
    busyMs: busyMs(),
    nodes,
    edges,
    states: readStates(state),
    cache: { bytes: cache.pages.bytes, limitBytes: cacheLimit, reads, misses, reloads },
    rocksdb: store?.figures(),
    memoryBytes: process.memoryUsage.rss(),
    // As df has it: blocks that are reserved for root count neither way.
    volume: { usedBytes: (blocks - bfree) * bsize, bytes: (blocks - bfree + bavail) * bsize },
  };
}
