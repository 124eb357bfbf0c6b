/** The calls between the coordinator and a worker. They travel as JSON, through the worker's supervisor. */
import { type BirpcReturn, createBirpc } from 'birpc';
import type { UnboundedStep } from '../../api/job-control.ts';
import type { RecordPosition } from '../../api/repair.ts';
import type { Checkpoint, StoredTransaction, WorkerPart } from '../checkpoint/manifest.ts';
import type { StepMetric } from '../dataflow/assembly.ts';
import type { RepairDone, RepairPlan } from '../dataflow/repairs.ts';
import type { SplitState } from '../dataflow/source-splits.ts';
import type { PeerAddress } from '../exchange/peers.ts';
import type { GraphShape } from '../observe/graph-shape.ts';
import type { WorkerReading } from '../observe/worker-reading.ts';
import type { EpochShape, Json } from '../sdk/connector.ts';
import type { CatalogChange, StateDeclaration } from '../state/descriptors.ts';

/** What a worker's copy of the job's code has built. */
export interface JobDescription {
  /** Equal for workers whose code has the same source. */
  code?: string;
  sources: { uid: string; kind: string }[];
  sinks: { uid: string; kind: string }[];
  /** The ids of the steps that have queues, and so can take in-flight records. */
  queued: string[];
  states: StateDeclaration[];
  unbounded: UnboundedStep[];
  graph: GraphShape;
}

export const CODE_CHANGED: Failure = {
  reason: 'CodeInvalid',
  message:
    'the code behind spec.job.url or spec.job.path has changed since the job was launched. To run it, set spec.restartNonce to a new value',
};

export interface WorkerHello {
  pid: number;
  address: PeerAddress;
  description: JobDescription;
}

export interface StatePlan extends CatalogChange {
  keyGroups: number;
  /** The state to restore. Its `transactions` are those that may not be committed yet. */
  checkpoint?: Checkpoint;
}

export interface EpochStart extends EpochShape, StatePlan {
  jobId: string;
  addresses: PeerAddress[];
  /** The earlier epochs whose open transactions are to be discarded. */
  abandoned: EpochShape[];
  repairs: RepairPlan;
}

export interface CheckpointAnswer {
  part: WorkerPart;
  splits: [uid: string, changes: [split: string, state: SplitState | null][]][];
  transactions: StoredTransaction[];
  /** The objects that this worker may name in a later checkpoint. */
  held: string[];
  /** All that this worker had carried out in this epoch by the barrier. */
  repaired: RepairDone[];
  uploadedBytes: number;
  alignmentMs: number;
  syncMs: number;
  sinkFlushMs: number;
}

/** Counts since the worker began to run. */
export interface WorkerLoad {
  busyMs: number;
  /** Records from its sources, and records that reached it by their key. */
  read: number;
  keyed: number;
  /** Records that still wait in its sources, if any of them can tell. */
  backlog?: number;
}

export interface WorkerStats {
  load?: WorkerLoad;
  reading?: WorkerReading;
  /** Whether a checkpoint waits for this worker's state to be stored. */
  isUploading?: boolean;
  metrics: StepMetric[];
  /** Null when no split has a backlog. */
  slowestWatermark: number | null;
}

/** Until a worker has read anything, it may be the slowest. */
export const NOT_RUNNING: WorkerStats = { metrics: [], slowestWatermark: Number.MIN_SAFE_INTEGER };

export interface WorkerApi {
  /** Rejects when a connector cannot work. */
  check(): Promise<void>;
  /** Loads keyed state before the epoch begins, so that `restore` has only to apply what has come since. */
  loadAhead(plan: StatePlan): Promise<void>;
  /** Restores the state. Worker 0 also settles the output of earlier epochs. */
  restore(start: EpochStart): Promise<{ localBytes: number; downloadedBytes: number }>;
  run(): Promise<void>;
  /** Makes the base that the next checkpoint is to have, if any, while records flow. */
  prepare(holdBase: boolean): Promise<void>;
  /** After a `last` one the worker processes nothing more. It declines when storage fails, and may be asked again. */
  checkpoint(last: boolean, holdBase: boolean): Promise<CheckpointAnswer | { declined: string }>;
  /** The latest checkpoint is complete. */
  commit(): Promise<void>;
  /** Treats the input as ended. */
  drain(): void;
  close(): Promise<void>;
}

export interface CoordinatorApi {
  hello(hello: WorkerHello): void;
  failed(failure: Failure): void;
  /** This worker's input has ended and is processed. */
  ended(): void;
  /** Also shows that the worker's event loop turns. Gives the slowest watermark of the other workers. */
  stats(stats: WorkerStats): number | null;
  /** Records a stand-in for the restored transaction at this position. */
  replace(position: number, transaction: Json): Promise<void>;
}

export interface Failure {
  reason: string;
  message: string;
  /** The record that was being handled, if that is known. */
  record?: RecordPosition;
}

/** What a supervisor adds to the calls that it relays: the worker is gone, or never started. */
export interface WorkerLost {
  lost: Failure;
}

export class JobFailure extends Error implements Failure {
  override name = 'JobFailure';
  readonly reason: string;
  readonly record: RecordPosition | undefined;

  constructor({ reason, message, record }: Failure) {
    super(message);
    this.record = record;
    this.reason = reason;
  }
}

export interface Channel {
  post(message: object): void;
  on(listener: (message: object) => void): void;
}

/** `describe` turns what a local function throws into what its caller gets as a `JobFailure`. */
export function connectRpc<Remote extends object, Local extends object>(
  local: Local,
  channel: Channel,
  describe: (error: unknown) => Failure,
): BirpcReturn<Remote, Local> {
  return createBirpc<Remote, Local>(local, {
    ...channel,
    timeout: -1,
    bind: 'functions',
    serialize: (message) => (message.e ? { ...message, e: describe(message.e) } : message),
    deserialize: (message) => (message.e ? { ...message, e: new JobFailure(message.e) } : message),
  });
}
