/** Stops the deployment in charge, for a standby or for a suspension, and puts the standby in its place. */
import type { AttemptRecord, DeploymentRecord } from '../../api/status.ts';
import type { Draft } from './draft.ts';
import { hasTakenOver, isAtRest } from './phases.ts';

/** Past these the job goes on from its last checkpoint, which is as safe: the next activation fences the old one. */
export const STOP_DEADLINE_MS = 60_000;
export const SILENT_STOP_DEADLINE_MS = 10_000;
/** A drain fires every event-time timer first. */
const DRAIN_DEADLINE_MS = 60 * 60_000;

function hasStopEnded(draft: Draft, deployment: DeploymentRecord): boolean {
  const seen = draft.seen(deployment);
  if (deployment.progress === 'Finished' || isAtRest(seen)) return true;
  const patience = draft.target.drain ? DRAIN_DEADLINE_MS : STOP_DEADLINE_MS;
  // A drain keeps the machine busy, and one report that comes late must not cut it short.
  const deadline = hasTakenOver(seen) || draft.target.drain ? patience : SILENT_STOP_DEADLINE_MS;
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

function promote(draft: Draft, attempt: AttemptRecord): void {
  const { status } = draft;
  const old = status.deployment;
  if (old && old.progress !== 'Finished') {
    status.lastUpgrade = {
      outcome: 'InProgress',
      time: draft.time,
      fromDeployment: old.id,
      fromRevision: old.revision,
      toRevision: attempt.revision,
      restoredFrom: recordStop(draft, old),
      stoppedAt: (isAtRest(draft.seen(old)) && draft.seen(old)?.report?.processingUntil) || draft.time,
    };
  }
  const { id, revision, fromSavepoint } = attempt;
  status.deployment = { id, revision, fromSavepoint, since: draft.time, progress: 'Authorised' };
  status.attempt = undefined;
}

export function handOver(draft: Draft): void {
  const { status, target } = draft;
  const { deployment, attempt } = status;
  const successor = attempt && (deployment?.stop || draft.seen(attempt)?.report?.phase === 'Standby') && attempt;
  if (!deployment) {
    if (successor) promote(draft, successor);
    return;
  }

  if (target.drain && deployment.progress === 'Finished') {
    deployment.stop = undefined;
    return;
  }
  const ended = hasStopEnded(draft, deployment);
  const skipsSavepoint = !deployment.stop && target.version?.mode === 'last-state';
  // One that was stopped under a status since lost never runs again either.
  const isStopped = deployment.stop !== undefined || draft.seen(deployment)?.report?.phase === 'Stopped';
  if (successor && (ended || skipsSavepoint)) {
    promote(draft, successor);
  } else if (ended && (target.suspend || isStopped)) {
    recordStop(draft, deployment);
    status.deployment = undefined;
  } else if (successor || target.suspend) {
    deployment.stop ??= { requestId: draft.freshId, since: draft.time };
  }
}
