/** What the lifecycle's decisions take and give. */
import type { JobReport, RetentionRequest, SavepointRequest } from '../../api/job-control.ts';
import type { Policy } from '../../api/policy-spec.ts';
import type { CheckpointSettings } from '../../api/revision.ts';
import type { Status } from '../../api/status.ts';

export interface Trouble {
  reason: string;
  message: string;
  /** Waiting will not cure it. */
  fatal?: boolean;
  /** The cluster or the quota has no room for the pods, which the end of the old ones may make. */
  noRoom?: boolean;
  /** The pods keep crashing, as they do when the job is out of memory. */
  crashing?: boolean;
  /** How often it has come in a row. Once, when absent. */
  occurrences?: number;
}

export interface Version extends Policy {
  revision: string;
  edition: string;
  /** A digest of all that a launch depends on. */
  request: string;
  parallelism: number;
  checkpoint?: CheckpointSettings;
  storageUrl: string;
  /** The root of the job's own objects there. */
  jobUrl: string;
  fromSavepoint?: string;
}

export interface Wish {
  generation: number;
  suspend: boolean;
  /** The suspension ends the input first, so that the job finishes. */
  drain?: boolean;
  /** The suspension is for a deletion, so nothing is made again. */
  deleting?: boolean;
}

/** What the spec asks for: a version, unless the spec or its code is not fit to launch. */
export type Target = Wish & ({ version: Version; invalid?: undefined } | { version?: undefined; invalid: Trouble });

export interface ObservedDeployment {
  id: string;
  revision: string;
  createdAt: string;
  /** Whether all its parts exist. */
  complete: boolean;
  /** Absent while its coordinator does not answer. */
  report?: JobReport;
  /** What the platform sees wrong, such as an image that cannot be pulled. */
  trouble?: Trouble;
  /** Why the same revision needs new pods, such as a node's drain or a rotated Secret. The new ones must not say it too. */
  mustMove?: string;
}

export interface Observed {
  deployments: ObservedDeployment[];
  /** Volumes of the job that no deployment uses. */
  spareVolumes: string[];
}

/** All that would otherwise make a decision impure. */
export interface Moment {
  now: number;
  /** Never used before. It names the deployment or the request that this pass may begin. */
  freshId: string;
}

/** Each is safe to repeat. */
export type Action =
  | { kind: 'deploy'; deployment: string }
  | { kind: 'follow'; deployment: string; predecessor: string; requestId?: string }
  | { kind: 'activate'; deployment: string }
  | { kind: 'stop'; deployment: string; requestId: string; drain?: boolean }
  | { kind: 'savepoint'; deployment: string; request: SavepointRequest }
  | { kind: 'retain'; deployment: string; request: RetentionRequest }
  | { kind: 'remove'; deployment: string }
  | { kind: 'freeVolume'; volume: string };

export interface JobEvent {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

/** How soon to look again. No records flow during a `handOver`. */
export type Pace = 'handOver' | 'transition' | 'steady';

export interface Decision {
  /** To be saved before any action is taken. */
  status: Status;
  actions: Action[];
  events: JobEvent[];
  pace: Pace;
}
