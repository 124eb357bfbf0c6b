/** Decides when an attempt is ready to take over: once it has caught up, or once waiting for that is of no use. */
import type { AttemptRecord, DeploymentRecord, Fallback } from '../../api/status.ts';
import type { Draft } from './draft.ts';

/** Time for a cluster to add a node, unless `upgrade.deadline` is shorter. */
export const ROOM_DEADLINE_MS = 2 * 60_000;
export const SILENCE_DEADLINE_MS = 10_000;

const NOTICES: Partial<Record<Fallback, string>> = {
  NoRoom: 'There is no room for new pods beside the old ones, so the old ones stop first',
  CatchUpDeadline: 'The new pods have not caught up in time, so the old ones stop first',
};

function withoutStandby(draft: Draft, attempt: AttemptRecord, old: DeploymentRecord): Fallback | undefined {
  const trouble = draft.seen(attempt)?.trouble;
  if (!attempt.standbySince) attempt.waitingFor = trouble?.noRoom ? 'Room' : 'Pods';
  // More workers than fit are the autoscaler's wish, and not worth stopping the job for.
  if (!trouble?.noRoom || (attempt.purpose === 'Rescale' && attempt.parallelism > old.parallelism)) return undefined;
  // A cordon is no reason to stop a job that has nowhere else to go.
  if (attempt.purpose === 'Move' && draft.seen(old)?.report?.phase === 'Running') return undefined;
  const patienceMs = attempt.purpose === 'Rollback' ? 0 : Math.min(ROOM_DEADLINE_MS, attempt.deadlineMs / 2);
  return draft.msSince(attempt.since) >= patienceMs ? 'NoRoom' : undefined;
}

function withStandby(draft: Draft, attempt: AttemptRecord, old: DeploymentRecord): Fallback | 'CaughtUp' | undefined {
  const phase = draft.seen(old)?.report?.phase;
  attempt.waitingFor = 'CatchUp';
  attempt.standbySince ??= draft.time;
  attempt.aloneSince = phase ? undefined : (attempt.aloneSince ?? draft.time);
  if (attempt.fallback) return attempt.fallback;
  if (old.progress === 'Finished') return 'NotRunning';
  if (attempt.aloneSince) return draft.msSince(attempt.aloneSince) >= SILENCE_DEADLINE_MS ? 'NotRunning' : undefined;
  if (phase !== 'Running') return 'NotRunning';
  if (draft.seen(attempt)?.report?.following === 'CaughtUp') return 'CaughtUp';
  return draft.msSince(attempt.standbySince) >= attempt.deadlineMs ? 'CatchUpDeadline' : undefined;
}

export function awaitCatchUp(draft: Draft): void {
  const { attempt, deployment } = draft.status;
  if (!attempt || attempt.waitingFor === 'HandOver') return;
  const isStandby = draft.seen(attempt)?.report?.phase === 'Standby';
  if (!deployment) {
    if (isStandby) attempt.waitingFor = 'HandOver';
    return;
  }
  const verdict = (isStandby ? withStandby : withoutStandby)(draft, attempt, deployment);
  if (!verdict) return;
  attempt.waitingFor = 'HandOver';
  if (verdict === 'CaughtUp') return;
  attempt.fallback = verdict;
  if (NOTICES[verdict]) draft.warn(verdict, NOTICES[verdict]);
}
