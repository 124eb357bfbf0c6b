/** The HTTP API through which an operator observes and steers one deployment. Pod 0 serves it. */

import type { Alert } from './diagnostics.ts';
import type { RepairStatus } from './repair.ts';

/**
 * All but `health`, `ready`, `metrics` and, on loopback, `diagnostics` need `Authorization: Bearer <the job's token>`.
 * Each POST may be repeated safely.
 */
export const JOB_PATHS = {
  /** GET. Every pod answers 200 while its supervisor is alive. */
  health: '/healthz',
  /** GET. Every pod answers 200 while the job is at work and an operator is there to move it. */
  ready: '/readyz',
  /** GET, in Prometheus' text format. */
  metrics: '/metrics',
  /** GET: a `JobReport`. An operator adds `?monitoring=` with the job's `Monitoring` as JSON. */
  report: '/weir/v1/report',
  /** GET: the `JobDiagnostics`. */
  diagnostics: '/weir/v1/diagnostics',
  /** POST: lets a `Standby` take the job over, which fences whichever deployment ran it before. */
  activate: '/weir/v1/activate',
  /** POST a `FollowRequest` to a `Standby`. It answers at once, and the report's `following` says how far it is. */
  follow: '/weir/v1/follow',
  /** POST a `LeadRequest`: the call that a successor makes on the deployment that it follows. */
  lead: '/weir/v1/lead',
  /** POST a `StopRequest`. It answers at once, and the report follows the stop. */
  stop: '/weir/v1/stop',
  /** POST a `SavepointRequest`. It answers at once, with that request's `SavepointProgress`. */
  savepoints: '/weir/v1/savepoints',
  /** POST a `RetentionRequest`. It answers at once, and the report's `retention` has the outcome. */
  retention: '/weir/v1/retention',
} as const;

export interface StopRequest {
  requestId: string;
  /** Ends the input first, so that all event-time timers fire and the job finishes. */
  drain?: boolean;
}

export interface FollowRequest {
  /** The URL of the running deployment's pod 0. The standby restores its state ahead and applies each checkpoint. */
  predecessor: string;
  /**
   * Authorises the hand-over. The standby catches up as closely as it can, stops its predecessor with this request id, and
   * activates itself the moment that has stopped. If that does not come about, `stop` and `activate` work as ever.
   */
  requestId?: string;
}

/** The leader makes no new base for a while, so that each of its checkpoints extends the one before. */
export interface LeadRequest {
  /** Answer only after a new checkpoint, or after a stop with this request id. */
  after?: 'checkpoint' | { stop: string };
}

export interface SavepointRequest {
  requestId: string;
  /** The folder or `s3://bucket/prefix` that is to be the savepoint. It must hold nothing yet. */
  target: string;
}

export interface SavepointProgress extends SavepointRequest {
  /**
   * Only the deployment that was asked knows of a `Pending` request, so repeat it until it is past that. From
   * `Exporting` on it is in the ledger, and whichever deployment runs the job next finishes it.
   */
  state: 'Pending' | 'Exporting' | 'Completed' | 'Failed';
  /** The checkpoint that it holds the state of, and when that was taken. */
  checkpointId?: number;
  time?: string;
  bytes?: number;
  /** Why it `Failed`. */
  cause?: string;
}

/** Deletes the scheduled savepoints beyond the newest `count`, and those from `before` a time. The newest always stays. */
export interface RetentionRequest {
  requestId: string;
  count: number;
  before?: string;
  /** The path of one that a restore may need. */
  spare?: string;
}

/** It has neither `kept` nor `cause` while the work goes on. */
export interface RetentionReport {
  requestId: string;
  kept?: { path: string; time: string }[];
  cause?: string;
}

/** Over the last half minute of a running job. */
export interface LoadReport {
  /** The share of its time that each worker spent on records, from 0 to 1. */
  busy: number[];
  /** Read from all sources. */
  recordsPerSecond: number;
  /** Records that wait in the sources that can tell, and how fast that number grows. */
  backlog?: number;
  backlogPerSecond?: number;
  /** The keyed records of the worker that gets most, over the mean. */
  skew: number;
  stateBytes: number;
  /** No more workers than these can share the state. */
  keyGroups: number;
}

export type DeploymentPhase =
  /** Waiting for storage, for workers, or for the connectors' checks. `problem` says what for. It keeps trying. */
  | 'Starting'
  /** Loaded and checked against the stored state. It has written nothing and waits to be activated. */
  | 'Standby'
  /** This revision can never start: it does not compile or load, or it would orphan state. See `problem`. */
  | 'Refused'
  | 'Restoring'
  | 'Running'
  /** Waiting out the restart strategy's delay, or for a lost worker to come back. */
  | 'Restarting'
  | 'Stopping'
  /** Stopped on request. Only a new deployment carries on. */
  | 'Stopped'
  /** Its input ended and all output is committed. */
  | 'Finished'
  /** The restart strategy gave up. */
  | 'Failed'
  /** Another deployment has taken the job over. */
  | 'Superseded';

export interface Problem {
  /** A short token, such as `CodeInvalid`, `StorageUnreachable` or `WorkerFailed`. */
  reason: string;
  /** For the user, with secrets redacted. */
  message: string;
  time: string;
  /** How often this same problem has come in a row, with no progress in between. 1 the first time. */
  occurrences: number;
}

export interface CheckpointReport {
  id: number;
  time: string;
  durationMs: number;
  uploadedBytes: number;
  fullBytes: number;
}

export interface SavepointReport {
  path: string;
  time: string;
  checkpointId: number;
  requestId: string;
}

export interface RestoreReport {
  /** The value of `fromSavepoint`, if that is where the checkpoint came from. */
  savepoint?: string;
  checkpointId: number;
  time: string;
  durationMs: number;
  localBytes: number;
  downloadedBytes: number;
}

/** A step whose plan shows that nothing limits its state. */
export interface UnboundedStep {
  step: string;
  why: string;
  alternatives: string[];
}

export interface JobReport {
  deployment: string;
  revision: string;
  phase: DeploymentPhase;
  /** The latest trouble. The next completed checkpoint clears it. */
  problem?: Problem;
  /** The latest failure that was the job's own doing, and not a lost pod's or an outage's. It counts all of them. */
  fault?: Problem;
  /** The job's restarts after failures, over all its deployments. */
  restarts: number;
  nextAttempt?: string;
  /** Whether this deployment has completed a checkpoint, or found the job already finished. */
  hasCheckpointed: boolean;
  /** True when the input had ended before this deployment began, so that it had nothing to do. */
  alreadyFinished?: boolean;
  lastCheckpoint?: CheckpointReport;
  /** The newest of any kind. That of a `Stopped` deployment has the stop's request id, unless it could take none. */
  lastSavepoint?: SavepointReport;
  /** The latest requests, oldest first. */
  savepoints?: SavepointProgress[];
  retention?: RetentionReport;
  load?: LoadReport;
  repair?: RepairStatus;
  /** Those that fire. */
  alerts?: Alert[];
  /** Undefined until a worker has built the job. */
  unbounded?: UnboundedStep[];
  /** As this deployment was launched with. */
  parallelism: number;
  fromSavepoint?: string;
  reset?: string;
  lastRestore?: RestoreReport;
  /** For a `Standby` that has been told to follow. It has caught up when it is within one checkpoint. */
  following?: 'Restoring' | 'CaughtUp';
  /** When this deployment first began to process records, and when it last ceased to. */
  processingSince?: string;
  processingUntil?: string;
  /** A stop that a user has asked the job itself for, through Flink's path. The operator leaves the job stopped. */
  userStop?: StopRequest;
  /** The process ids of the connected workers within their pods, by worker index. */
  workers: { index: number; pid: number }[];
}
