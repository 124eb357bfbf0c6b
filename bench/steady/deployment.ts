import type { Background } from '../background.ts';
import type { Bucket } from './bucket.ts';
import type { Load } from './load.ts';

export interface Setup {
  parallelism: number;
  restartDelay: string;
}

/** The defaults of both engines. */
export const FIRST_SETUP: Setup = { parallelism: 1, restartDelay: '1s' };

export interface Site {
  folder: string;
  output: string;
  /** For each worker or TaskManager. */
  memoryMiB: number;
  processes: Background;
  /** Without it, checkpoints go to the folder. */
  bucket?: Bucket;
}

export interface CheckpointSeen {
  id: number;
  durationMs: number;
  fullBytes: number;
}

/** The steady job on one engine, with what its operator can do to it. */
export interface Deployment {
  /** Starts the job, or has a new version take over all its state. It need not wait for that. */
  deploy(load: Load, setup: Setup): Promise<void>;
  /** Sends SIGKILL to the only worker, and gives the time of that. Its local files stay unless the disk is lost. */
  killWorker(disk: 'kept' | 'lost'): Promise<number>;
  /** The newest completed one. Throws if the job has failed other than by `killWorker`. */
  lastCheckpoint(): Promise<CheckpointSeen | undefined>;
  /** What the latest restore took once its process had started, if the engine tells. */
  restoreMs?(): Promise<number>;
  /** By the latest restore, if the engine tells. */
  downloadedBytes?(): Promise<number | undefined>;
}
