/** What the lifecycle's decisions take and give. */
import type { JobReport } from '../../api/job-control.ts';
import type { Spec } from '../../api/spec.ts';
import type { Status } from '../../api/status.ts';

export interface Trouble {
  reason: string;
  message: string;
  /** Waiting will not cure it. */
  fatal?: boolean;
  /** How often it has come in a row. Once, when absent. */
  occurrences?: number;
}

export interface Version {
  revision: string;
  storageUrl: string;
  mode: Spec['upgrade']['mode'];
  fromSavepoint?: string;
}

export interface Wish {
  generation: number;
  suspend: boolean;
  /** The suspension ends the input first, so that the job finishes. */
  drain?: boolean;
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
  | { kind: 'deploy'; deployment: string; revision: string }
  | { kind: 'activate'; deployment: string }
  | { kind: 'stop'; deployment: string; requestId: string; drain?: boolean }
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
