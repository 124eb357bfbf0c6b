/** When a job that is being deleted may go. Its deadlines count from the request, so nothing can hold it up for ever. */
import type { Status } from '../../api/status.ts';
import type { JobEvent } from './model.ts';

export const FINAL_STOP_DEADLINE_MS = 90_000;
export const PURGE_DEADLINE_MS = 10 * 60_000;

export interface DeletionFacts {
  elapsedMs: number;
  status?: Status;
  deletesState: boolean;
  hasPods: boolean;
  /** What has become of the pod that deletes the state. */
  purge?: 'Done' | { cannotRun: string };
}

/** An event is the job's last, and lets it go. */
export type DeletionStep = 'Wait' | 'Purge' | JobEvent;

function keepingState(status: Status | undefined): JobEvent {
  const { lastSavepoint, lastCheckpoint } = status ?? {};
  if (lastSavepoint && lastSavepoint.checkpointId === lastCheckpoint?.id) {
    return {
      type: 'Normal',
      reason: 'Deleted',
      message: `The state is kept, with the savepoint ${lastSavepoint.path}`,
    };
  }
  const message =
    'No final savepoint was taken. Any checkpoints are kept, and applying the job again carries on from the last';
  return { type: status?.phase === 'Finished' ? 'Normal' : 'Warning', reason: 'Deleted', message };
}

export function decideDeletion({ elapsedMs, status, deletesState, hasPods, purge }: DeletionFacts): DeletionStep {
  const isStopped = !status?.attempt && (!status?.deployment || status.deployment.progress === 'Finished');
  if (!isStopped && elapsedMs < FINAL_STOP_DEADLINE_MS) return 'Wait';
  // A job that has completed no checkpoint has shown no claim to what lies in that storage.
  if (!deletesState || !status?.storageUrl) return keepingState(status);
  if (purge === 'Done')
    return { type: 'Normal', reason: 'StateDeleted', message: 'The state is deleted. Portable savepoints are kept' };
  if (!purge && elapsedMs < PURGE_DEADLINE_MS) return hasPods ? 'Wait' : 'Purge';
  const cause = purge?.cannotRun ?? `it took more than ${PURGE_DEADLINE_MS / 60_000} minutes`;
  return {
    type: 'Warning',
    reason: 'StateKept',
    message: `Could not delete all of the state in ${status.storageUrl}: ${cause}`,
  };
}
