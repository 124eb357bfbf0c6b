/** What an operator hands to a pod. Durations are milliseconds and sizes are bytes. */
import type { Repair } from './repair.ts';
import type { RocksDbSettings } from './rocksdb-options.ts';

export interface CheckpointSettings {
  intervalMs: number;
  timeoutMs: number;
  minPauseMs: number;
  /** Consecutive failed checkpoints that do not yet restart the job. */
  tolerableFailures: number;
  retained: number;
  mode: 'exactly-once' | 'at-least-once';
  /** What each checkpoint uploads: the changes, a new base's new files, or a whole new base. */
  strategy: 'changelog' | 'incremental' | 'full';
  /** How long barriers queue behind records before they overtake them. They never do when absent. */
  unalignedAfterMs?: number;
}

export type RestartSettings =
  | { strategy: 'none' }
  | { strategy: 'fixed-delay'; attempts: number; delayMs: number }
  | { strategy: 'failure-rate'; maxFailures: number; intervalMs: number; delayMs: number }
  | {
      strategy: 'exponential-delay';
      initialDelayMs: number;
      maxDelayMs: number;
      multiplier: number;
      jitter: number;
      resetAfterMs: number;
      /** Unlimited when absent. */
      attempts?: number;
    };

export interface StateSettings {
  backend: 'rocksdb' | 'hashmap';
  /** These sizes are derived from the worker's memory when absent. */
  cacheBytes?: number;
  heapBytes?: number;
  networkBytes?: number;
  dataFolders?: string[];
  rocksdb: RocksDbSettings;
}

export interface StorageSettings {
  /** `s3://bucket/prefix` or `file:///folder`. A job lives below `<url>/<namespace>/<name>/`. */
  url: string;
  endpoint?: string;
  region?: string;
}

/** A param from a Secret reaches the pod as an environment variable, so no revision holds its value. */
export type ParamValue = string | { env: string };

/** A file that the pod can read, or an object in the job's storage. */
export type CodeLocation = { path: string } | { url: string };

/** One immutable version of a job. */
export interface Revision {
  /** A digest of everything that calls for new pods when it changes. */
  id: string;
  namespace: string;
  name: string;
  code: CodeLocation;
  params: Record<string, ParamValue>;
  parallelism: number;
  /** The number of key groups. The job's first start fixes it. */
  maxParallelism?: number;
  checkpoint: CheckpointSettings;
  restart: RestartSettings;
  state: StateSettings;
  storage: StorageSettings;
  /** No part of the id. A deployment that takes the job over starts from it, unless one has before. */
  fromSavepoint?: string;
  /** No part of the id either. The claim of the job accepts those that the ledger has not seen. */
  repairs?: Repair[];
}

/** The root of the job's objects. */
export function jobStorage({
  storage,
  namespace,
  name,
}: Pick<Revision, 'storage' | 'namespace' | 'name'>): Revision['storage'] {
  return { ...storage, url: `${storage.url.replace(/\/+$/, '')}/${namespace}/${name}` };
}

/** One pod's place in one launch of a revision. */
export interface PodAssignment {
  /** Unique to the launch. The ledger lets each deployment take a job over once. */
  deployment: string;
  /** Pod 0 hosts the coordinator. */
  podIndex: number;
  /** The indexes of the workers that this pod runs. */
  workers: number[];
  /** Each worker's share of memory. Derived from the container's limit when absent. */
  workerMemoryBytes?: number;
  /** The pod's local disk. Deployments that share it keep to their own folders. */
  volume: string;
  /** Where the pod's HTTP API listens. With port 0, the parent process is told the port (`PodListening`). */
  listen: { host: string; port: number };
  /** The URL of pod 0's HTTP API. Pod 0 itself needs none. */
  coordinator?: string;
  /** Uids whose stored state this deployment may leave behind. */
  dropState: string[];
  /** Starts the job without state, if the ledger has not seen this request id before. Owed commits are still finished. */
  reset?: string;
  /** The job has had a checkpoint and is not asked to start anew, so it refuses storage that holds no ledger. */
  needsState?: boolean;
  /** It only moves or rescales the job, so it refuses any code but what ran last. */
  keepsCode?: boolean;
  /** Folders whose files hold values that must not appear in logs or status. */
  secretFolders?: string[];
  /** It returns to an older version: it drops the state that only the newer one has, and needs all of its own. */
  rollback?: boolean;
  /** Whether it may also leave behind whatever state its job no longer has. */
  allowNonRestoredState?: boolean;
  /** Set where the pod's log and the operator's events go to the same reader, who needs each problem only once. */
  operatorLogsProblems?: boolean;
}

/** The environment of a pod's main process. */
export const POD_ENV = {
  /** The path of a file that holds the `Revision` as JSON. */
  revisionFile: 'WEIR_REVISION_FILE',
  /** The `PodAssignment` as JSON. */
  assignment: 'WEIR_ASSIGNMENT',
  /** The address at which other pods reach this one. Loopback when absent. */
  address: 'WEIR_POD_ADDRESS',
  /** The job's credential, for its control API and between its workers. */
  token: 'WEIR_TOKEN',
} as const;

/** Sent over the IPC channel of a pod that was started with one. Such a pod exits when the channel closes. */
export interface PodListening {
  port: number;
}

/** Sent likewise whenever it changes. A worker in an endless loop cannot notice that its supervisor was killed. */
export interface PodWorkers {
  workerPids: number[];
}
