/** What becomes of a Savepoint resource, from what its job says. */
import type { SavepointProgress } from '../../api/job-control.ts';
import type { SavepointStatus } from '../../api/savepoint.ts';
import { hasEnded, type Phase } from '../../api/status.ts';
import { SAVEPOINT_DEADLINE_MS } from './schedule.ts';

export const ACCEPTANCE_DEADLINE_MS = 10 * 60_000;

export interface SavepointFacts {
  previous?: SavepointStatus;
  ageMs: number;
  /** Absent if there is no such job. */
  job?: { phase?: Phase };
  /** The job's answer to the request, if it gave one. */
  progress?: SavepointProgress;
}

export function isSettled(status: SavepointStatus | undefined): boolean {
  return status?.phase === 'Completed' || status?.phase === 'Failed';
}

export function decideSavepoint({ previous, ageMs, job, progress }: SavepointFacts): SavepointStatus {
  if (progress?.state === 'Completed') {
    const { target: path, time, checkpointId, bytes } = progress;
    return { phase: 'Completed', path, time, checkpointId, bytes };
  }
  if (progress?.state === 'Failed') return { phase: 'Failed', message: progress.cause };
  // From its export on, the request is in the ledger, and whichever deployment runs the job next finishes it.
  const hasBegun = progress ? progress.state === 'Exporting' : previous?.phase === 'InProgress';
  if (job && hasEnded(job.phase) && !hasBegun) {
    const message = `The job is ${job.phase!.toLowerCase()}, and only a running job takes savepoints. That of its last stop is in its status.lastSavepoint`;
    return { phase: 'Failed', message };
  }
  const answered = hasBegun ? 'It is being written' : 'It waits for a checkpoint, or for an earlier savepoint';
  const message = progress ? answered : job ? 'The job is not running' : 'There is no such StreamJob';
  const deadlineMs =
    progress || (job && (hasBegun || job.phase === 'Running')) ? SAVEPOINT_DEADLINE_MS : ACCEPTANCE_DEADLINE_MS;
  if (ageMs >= deadlineMs)
    return { phase: 'Failed', message: `Not complete after ${deadlineMs / 60_000} minutes. ${message}` };
  return { phase: hasBegun ? 'InProgress' : 'Pending', message };
}
