/**
 * All that a running job knows of itself, as `JOB_PATHS.diagnostics` serves it. Times are epoch milliseconds, shares run
 * from 0 to 1, and rates and shares cover the last several seconds. It holds keys, which are user data: none of it but
 * the alerts may go into metrics or status.
 */
import type { DeploymentPhase, RestoreReport } from './job-control.ts';
import type { CheckpointSettings } from './revision.ts';

export interface JobSummary {
  name: string;
  namespace: string;
  /** 32 hex digits. Absent until the job has first started. */
  jobId?: string;
  deployment: string;
  revision: string;
  phase: DeploymentPhase;
  parallelism: number;
  keyGroups?: number;
  restarts: number;
  /** When this coordinator started, and when its workers first and last began to process records. */
  startedAt: number;
  firstRunAt?: number;
  runningSince?: number;
  backend: string;
  checkpoint: CheckpointSettings;
  lastRestore?: RestoreReport;
}

/** A node as the job's code built it. */
export interface NodeShape {
  /** Its uid, or `#` and its position. */
  id: string;
  name: string;
  type: 'source' | 'step' | 'sink';
  /** The kind of a connector, such as `kafka`. */
  connector?: string;
  /** The id of the source or queued step that runs it. Nodes that are fused share a task, and so its figures. */
  task: string;
  /** For a source: whether it has event time. */
  hasEventTime?: boolean;
}

export interface EdgeShape {
  from: string;
  to: string;
  routing: 'forward' | 'keyed' | 'broadcast';
  /** The side output that it leaves by. */
  tag?: string;
}

export interface HotKey {
  /** As text, and cut short if long. */
  key: string;
  /** Of the step's records on all workers. */
  share: number;
  worker: number;
}

export interface NodeFigures extends NodeShape {
  /** Since the last restart. Counted at sources, queued steps and sinks: a fused step has none. */
  records?: number;
  recordsPerSecond?: number;
  /** Of its task, on the worker where it is highest. A sink's `busy` is the time that its task waited for it. */
  busy: number;
  backPressured: number;
  /** The least of the workers'. Absent before the first one. */
  watermark?: number;
  /** How long the watermark has stood still while records arrived. */
  watermarkStalledMs?: number;
  /** For a source: the records that wait in it, if it can tell, and the split that holds its watermark back. */
  backlog?: number;
  slowestSplit?: string;
  lateRecords?: number;
  stateBytes: number;
  /** For a keyed step: the records of the worker that gets most over the mean, and its most frequent keys. */
  skew?: number;
  hotKeys?: HotKey[];
}

export interface EdgeFigures extends EdgeShape {
  /** Absent between two fused steps. */
  recordsPerSecond?: number;
}

/** One named state, on all workers. Bytes are those of keys and values before compression. */
export interface StateFigures {
  /** The id of its node. */
  step: string;
  name: string;
  /** `value`, `list`, `map`, `reducing`, `aggregating` or `timers`. */
  kind: string;
  ttlMs?: number;
  entries: number;
  bytes: number;
  /** False while all state fits the cache, which counts it. The rest is scaled up from some of the key groups. */
  isEstimate: boolean;
}

export interface WorkerFigures {
  index: number;
  busy: number;
  /** Those that reach it by their key. */
  keyedRecordsPerSecond: number;
  memoryBytes: number;
  cacheBytes: number;
  cacheLimitBytes: number;
  stateReadsPerSecond: number;
  /** The share of reads that had to ask RocksDB. */
  cacheMissShare: number;
  /** The share that found an entry there, and so would have hit a larger cache. */
  cacheReloadShare: number;
  volumeUsedBytes: number;
  volumeBytes: number;
}

/** One moment of the job. Older ones are further apart. */
export interface Sample {
  time: number;
  /** Counts since this coordinator started, which go on across restarts. */
  recordsRead: number;
  recordsWritten: number;
  readPerSecond: number;
  writtenPerSecond: number;
  /** Of the busiest worker, and of the task that is held back most. */
  busy: number;
  backPressured: number;
  backlog?: number;
  /** The clock less the least watermark of a source. */
  watermarkLagMs?: number;
  /** The full size of the newest checkpoint. */
  checkpointBytes?: number;
  /** By node id, and then by the state's name. */
  states: Record<string, Record<string, { entries: number; bytes: number }>>;
}

/** They follow one another. Each but the last two is that of the slowest worker. */
export interface CheckpointPhases {
  /** Making a base before the barrier, which only the `full` and `incremental` strategies do. */
  prepareMs: number;
  alignmentMs: number;
  /** While the worker's tasks stood still. */
  syncMs: number;
  /** Writing and uploading state and handing over the sinks' transactions, while records flow. */
  uploadMs: number;
  /** Storing the manifest and the ledger's record. */
  recordMs: number;
  /** Committing the output, after the checkpoint has completed. */
  commitMs: number;
}

export interface CheckpointFigures {
  id: number;
  status: 'InProgress' | 'Completed' | 'Failed';
  triggeredAt: number;
  /** So far, for one in progress. It includes all phases. */
  durationMs: number;
  /** For one in progress: whether it waits for the workers' barriers or uploads, for its record, or for the commit. */
  stage?: 'workers' | 'upload' | 'record' | 'commit';
  /** The job stopped with it. */
  isSavepoint: boolean;
  /** For a completed one. */
  phases?: CheckpointPhases;
  /** The part of `uploadMs` that the sinks took to hand over their transactions. */
  sinkFlushMs?: number;
  uploadedBytes?: number;
  fullBytes?: number;
  path?: string;
  /** Why it failed. */
  cause?: string;
}

export interface ExceptionEntry {
  time: number;
  reason: string;
  message: string;
  /** How often it came in a row. The time is that of the last. */
  occurrences: number;
}

/** The ledger keeps the latest of these, so they outlive deployments, pods and the resource. */
export interface TimelineEntry {
  time: number;
  /** `Started`, `Upgraded`, `Rescaled`, `Redeployed`, `Restored`, `Rewound`, `Restarted`, `Stopped`, `Finished`, `Failed`, or a repair. */
  type: string;
  message: string;
}

export type AlertCondition = 'CheckpointsHealthy' | 'StateBounded';

/** One that fires. */
export interface Alert {
  name: string;
  condition: AlertCondition;
  severity: 'warning' | 'critical';
  message: string;
}

export interface Finding {
  cause:
    | 'UnboundedJoin'
    | 'StateLeak'
    | 'HotKey'
    | 'SlowSink'
    | 'SlowStep'
    | 'SlowStorage'
    | 'StalledWatermark'
    | 'CacheTooSmall'
    | 'Failing';
  /** The id of the node at fault. */
  step?: string;
  summary: string;
  evidence: string[];
  /** In the order in which to try them. */
  fixes: string[];
  /** What looks like a fix and is none. */
  avoid: string[];
}

/** What is measured, and what the doctor goes by. */
export interface JobFigures {
  time: number;
  job: JobSummary;
  /** Each node comes after its inputs. Empty until the workers have loaded the code. */
  graph: { nodes: NodeFigures[]; edges: EdgeFigures[] };
  states: StateFigures[];
  /** Empty unless the job is running. */
  workers: WorkerFigures[];
  /** This list and those below are bounded, and oldest first. */
  samples: Sample[];
  /** The counts are this coordinator's. */
  checkpoints: {
    completed: number;
    failed: number;
    failedInARow: number;
    lastCompletedAt?: number;
    history: CheckpointFigures[];
  };
  exceptions: ExceptionEntry[];
  timeline: TimelineEntry[];
}

export interface JobDiagnostics extends JobFigures {
  alerts: Alert[];
  /** The root cause comes first. */
  findings: Finding[];
}
