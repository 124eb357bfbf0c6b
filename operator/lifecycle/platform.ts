import type { Release } from '../../api/release.ts';
import type { Status } from '../../api/status.ts';
import type { JobClient } from './job-client.ts';
import type { JobEvent, Observed, ObservedDeployment, Trouble, Wish } from './model.ts';

export type Desired = Wish & ({ release: Release; invalid?: undefined } | { release?: undefined; invalid: Trouble });

export interface PlacedDeployment extends Omit<ObservedDeployment, 'report'> {
  /** Absent until its coordinator has an address. */
  client?: Pick<JobClient, 'url' | 'report' | 'follow' | 'activate' | 'stop' | 'savepoint' | 'retain'>;
}

export interface Snapshot extends Observed {
  desired: Desired;
  /** Absent for a new job, and when it has been lost. */
  status?: Status;
  deployments: PlacedDeployment[];
}

/** The releases that deployments were launched with, which outlast those for a move or a rollback. */
export interface ReleaseShelf {
  /** Keeps the release of a deployment, and gives up those of all others but the `spared`. */
  put(deployment: string, release: Release, spared: string[]): Promise<void>;
  get(deployment: string): Promise<Release | undefined>;
}

/** Where one job runs: as pods and claims, or as processes and folders. Every change is safe to repeat. */
export interface Platform {
  readonly shelf: ReleaseShelf;
  observe(): Promise<Snapshot>;
  /** Throws if the job has changed since `observe`. */
  saveStatus(status: Status): Promise<void>;
  /** Never fails, and holds nothing up. */
  record(event: JobEvent): void;
  /**
   * Creates whatever the deployment lacks. A deployment keeps its own copy of its release, so `release` is needed
   * only the first time, and may be absent later.
   */
  deploy(deployment: string, release: Release | undefined): Promise<void>;
  remove(deployment: string): Promise<void>;
  freeVolume(volume: string): Promise<void>;
}

/** Thrown by `deploy` when trying again cannot help. */
export class LaunchRefused extends Error {}

/** Thrown by `deploy` when a quota has no room for the pods. */
export class NoRoom extends Error {}

/** For `deploy`, when it has no copy of its own. */
export function requireRelease(release: Release | undefined): Release {
  if (!release) throw new LaunchRefused('The copy of this revision is gone, and the spec has changed since');
  return release;
}
