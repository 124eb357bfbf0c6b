/** The list of all jobs that the operator serves. */
import type { CheckpointReport } from './job-control.ts';
import type { Phase } from './status.ts';

export const JOB_LIST_PATH = '/weir/v1/jobs';

export interface ListedJob {
  namespace: string;
  name: string;
  phase: Phase;
  /** The `Ready` condition, and its message. */
  isReady: boolean;
  message?: string;
  /** The names of those that fire. */
  alerts: string[];
  parallelism: number;
  restarts: number;
  lastCheckpoint?: CheckpointReport;
}

export interface JobList {
  time: number;
  jobs: ListedJob[];
}
