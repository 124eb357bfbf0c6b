/** Stops the deployment in charge, for a standby or for a suspension, and puts the standby in its place. */
import type { AttemptRecord, DeploymentRecord } from '../../api/status.ts';
import type { Draft } from './draft.ts';
import { startsEmpty } from './launch-release.ts';
import { hasTakenOver, isAtRest } from './phases.ts';
import { noteLastGood } from './probation.ts';
import { recordProgress } from './progress.ts';
import { ROLLBACK_FAILED } from './rollback.ts';

/** Past these the job goes on from its last checkpoint, which is as safe: the next activation fences the old one. */
export const STOP_DEADLINE_MS = 60_000;
export const SILENT_STOP_DEADLINE_MS = 10_000;
/** A drain fires every event-time timer first, and a user's stop may copy its savepoint. */
const DRAIN_DEADLINE_MS = 60 * 60_000;

function hasStopEnded(draft: Draft, deployment: DeploymentRecord): boolean {
  const seen = draft.seen(deployment);
  if (deployment.progress === 'Finished' || isAtRest(seen)) return true;
  const { userStop } = draft.status;
  // These keep the machine busy, and one report that comes late must not cut them short.
  const isLong = draft.target.drain || (userStop !== undefined && userStop.requestId === deployment.stop?.requestId);
  const usual = hasTakenOver(seen) ? STOP_DEADLINE_MS : SILENT_STOP_DEADLINE_MS;
  const deadline = isLong ? DRAIN_DEADLINE_MS : usual;
  return deployment.stop !== undefined && draft.msSince(deployment.stop.since) >= deadline;
}

/** Says what the next deployment will start from. */
function recordStop(draft: Draft, deployment: DeploymentRecord): 'savepoint' | 'checkpoint' {
  const { lastSavepoint, lastCheckpoint } = draft.status;
  if (lastSavepoint && lastSavepoint.requestId === deployment.stop?.requestId) {
    draft.note('Stopped', `Stopped with the savepoint ${lastSavepoint.path}`);
    return 'savepoint';
  }
  if (deployment.progress !== 'Finished' && deployment.progress !== 'Authorised') {
    const last =
      lastCheckpoint && `, ${lastCheckpoint.id}, from ${Math.round(draft.msSince(lastCheckpoint.time) / 1000)} s ago`;
    const message = `Stopped without a savepoint: the job carries on from its last checkpoint${last ?? ''}`;
    if (deployment.stop) draft.warn('NoSavepoint', message);
    else draft.note('NoSavepoint', message);
  }
  return 'checkpoint';
}

function recordUpgrade(draft: Draft, attempt: AttemptRecord, old: DeploymentRecord): void {
  const { purpose, fallback, revision } = attempt;
  const restoredFrom = recordStop(draft, old);
  draft.status.lastUpgrade = {
    outcome: 'InProgress',
    time: draft.time,
    purpose,
    fromDeployment: old.id,
    fromRevision: old.revision,
    toRevision: revision,
    method: fallback ? 'StopThenStart' : 'RestoreAhead',
    fallback,
    restoredFrom: startsEmpty(attempt, draft.status) ? 'nothing' : restoredFrom,
    stoppedAt: endOfProcessing(draft, old),
  };
}

/** A version that was down already stopped processing at its last failure, and not at the hand-over. */
function endOfProcessing(draft: Draft, old: DeploymentRecord): string {
  const seen = draft.seen(old);
  const isDown = isAtRest(seen) || seen?.report?.phase === 'Restarting';
  return (isDown && (seen?.report?.processingUntil ?? seen?.report?.problem?.time)) || draft.time;
}

function promote(draft: Draft, attempt: AttemptRecord): void {
  const { status } = draft;
  const old = status.deployment?.progress === 'Finished' ? undefined : status.deployment;
  const { id, revision, edition, parallelism, fromSavepoint, purpose, request, applies } = attempt;
  if (old) recordUpgrade(draft, attempt, old);
  if (old && purpose === 'Apply' && old.revision !== revision) noteLastGood(draft, old);
  status.applied = applies ?? status.applied;
  status.deployment = {
    ...{ id, revision, edition, parallelism, fromSavepoint, purpose, request },
    since: draft.time,
    progress: 'Authorised',
    // Without a savepoint the old version may still be working, and it can until it is fenced.
    predecessor: attempt.fallback === 'NoRoom' ? undefined : old?.id,
  };
  status.attempt = undefined;
  recordProgress(draft);
}

export function handOver(draft: Draft): void {
  const { status, target } = draft;
  const { deployment, attempt } = status;
  const successor = attempt?.waitingFor === 'HandOver' ? attempt : undefined;
  if (!deployment) {
    if (successor) promote(draft, successor);
    return;
  }

  if (target.drain && deployment.progress === 'Finished') {
    deployment.stop = undefined;
    return;
  }
  const ended = hasStopEnded(draft, deployment);
  const skipsSavepoint = !deployment.stop && target.version?.upgrade.mode === 'last-state';
  const halts = target.suspend || status.blocked?.reason === ROLLBACK_FAILED;
  // One that was stopped under a status since lost never runs again either.
  const isStopped = deployment.stop !== undefined || draft.seen(deployment)?.report?.phase === 'Stopped';
  if (successor && (ended || skipsSavepoint)) {
    promote(draft, successor);
  } else if (ended && (halts || isStopped)) {
    recordStop(draft, deployment);
    if (target.suspend) noteLastGood(draft, deployment);
    status.deployment = undefined;
  } else if (successor || halts) {
    const requestId = draft.seen(deployment)?.report?.userStop?.requestId ?? draft.freshId;
    deployment.stop ??= { requestId, since: draft.time };
  }
}
