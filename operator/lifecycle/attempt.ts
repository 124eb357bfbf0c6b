/** An attempt is a launch as a standby. Whatever becomes of it there, the running job is untouched. */
import type { AttemptRecord, DeploymentRecord } from '../../api/status.ts';
import { wantedWorkers } from '../autoscale/wanted-workers.ts';
import type { Draft } from './draft.ts';
import type { Trouble, Version } from './model.ts';
import { hasGivenUp, isAtRest } from './phases.ts';
import { isNew, needsLaunch, refusal } from './refusal.ts';
import { failRollback, wasRolledBack } from './rollback.ts';

/** For when the spec does not say, because it is invalid. */
const DEADLINE_MS = 5 * 60_000;
const RELAUNCH_PAUSE_MS = 5 * 60_000;

export function resetIdOf(reset: string | undefined): string | undefined {
  return reset && `reset:${reset}`;
}

function isWanted(draft: Draft, attempt: AttemptRecord): boolean {
  const { suspend, version } = draft.target;
  if (suspend) return false;
  if (attempt.purpose === 'Apply') return attempt.request === version?.request;
  // A spec that goes back to the last good revision asks for what the rollback is doing.
  if (attempt.purpose === 'Rollback' && attempt.revision === version?.revision) return true;
  return !needsLaunch(draft) || refusal(draft) !== undefined;
}

/** An attempt whose own pods must move is begun again. A move is given up when the job can stay after all. */
function dropMisplaced(draft: Draft, attempt: AttemptRecord): void {
  const old = draft.seen(draft.status.deployment);
  const canStay = attempt.purpose === 'Move' && !old?.mustMove && old?.report?.phase === 'Running';
  const cause = canStay ? 'The job can stay on its pods' : draft.seen(attempt)?.mustMove;
  if (!cause) return;
  draft.note('AttemptDropped', cause);
  draft.status.attempt = undefined;
}

/** Forgets an attempt or a refusal that was about an earlier spec. */
export function dropOutdated(draft: Draft): void {
  const { status, target } = draft;
  const { blocked, attempt } = status;
  if (blocked && target.version) {
    // Trying a standby again is harmless, so any edit does that. A version that has run and failed needs a reason.
    const isEdited = blocked.generation !== target.generation && !wasRolledBack(status);
    if (target.suspend || isEdited || blocked.request !== target.version.request) status.blocked = undefined;
  }
  if (attempt && attempt.waitingFor !== 'HandOver') dropMisplaced(draft, attempt);
  // Once the old version has been told to stop, the checked standby is the surest way to keep the job running.
  if (attempt && status.attempt && !status.deployment?.stop && !isWanted(draft, attempt)) {
    draft.note('AttemptReplaced', `Revision ${attempt.revision} gives way to a newer spec`);
    status.attempt = undefined;
  }
}

function failureOf(draft: Draft, attempt: AttemptRecord): Trouble | undefined {
  const seen = draft.seen(attempt);
  if (seen?.report?.phase === 'Standby') return undefined;
  if (isAtRest(seen)) return seen?.report?.problem ?? { reason: 'Refused', message: 'The runtime refused the job' };
  // With nothing to fall back on, it is better to go on waiting for the image or the bucket.
  const { deployment } = draft.status;
  if (!deployment || deployment.progress === 'Finished') return undefined;
  if (seen?.trouble?.fatal) return seen.trouble;
  if (attempt.purpose === 'Rollback' || draft.msSince(attempt.since) < attempt.deadlineMs) return undefined;
  // One that has been ready gets as long again, so that a report that comes late does not end a long restore.
  if (attempt.standbySince && draft.msSince(attempt.standbySince) < 2 * attempt.deadlineMs) return undefined;
  const cause = (seen?.trouble ?? seen?.report?.problem)?.message ?? 'its pods did not answer';
  const message = `The new version was not ready within ${attempt.deadlineMs / 1000} s: ${cause}`;
  return { reason: 'DeadlineExceeded', message };
}

export function endFailedAttempt(draft: Draft): void {
  const { status, target } = draft;
  const { attempt, deployment } = status;
  if (!attempt || attempt.waitingFor === 'HandOver') return;
  const failure = failureOf(draft, attempt);
  if (!failure) return;
  const { reason, message } = failure;
  status.attempt = undefined;
  if (attempt.purpose === 'Rollback') {
    failRollback(draft, attempt, failure);
  } else if (attempt.purpose === 'Apply') {
    status.blocked = { request: attempt.request, generation: target.generation, reason, message };
  } else if (deployment) {
    deployment.failedRelaunch = { cause: attempt.cause!, time: draft.time };
    draft.warn(`${attempt.purpose}Failed`, `The job stays on its pods for now (${attempt.cause}): ${message}`);
  }
}

type Intent = Omit<AttemptRecord, 'id' | 'since' | 'deadlineMs' | 'waitingFor'>;

export function begin(draft: Draft, intent: Intent): void {
  const deadlineMs = draft.target.version?.upgrade.deadline ?? DEADLINE_MS;
  draft.status.attempt = { ...intent, id: draft.freshId, since: draft.time, deadlineMs, waitingFor: 'Pods' };
}

/** Without a record of what ran before, no revision counts as new. */
function isStatelessUpgrade({ status: { applied, deployment, lastGood } }: Draft, version: Version): boolean {
  const known = [applied?.edition, (deployment ?? lastGood)?.edition];
  return version.upgrade.mode === 'stateless' && applied !== undefined && !known.includes(version.edition);
}

export function beginAttempt(draft: Draft): void {
  const { status, target } = draft;
  const { version } = target;
  if (!version || !needsLaunch(draft) || refusal(draft) || status.attempt || status.deployment?.stop) return;
  const { revision, edition, request, fromSavepoint, restartNonce, upgrade } = version;
  const isReset = isNew(upgrade.reset, status.applied?.reset);
  const isStateless = !isReset && isStatelessUpgrade(draft, version);
  const startsAnew = isReset || isStateless || isNew(fromSavepoint, status.deployment?.fromSavepoint);
  begin(draft, {
    purpose: 'Apply',
    revision,
    edition,
    request,
    fromSavepoint,
    parallelism: wantedWorkers(status, version),
    applies: { edition, restartNonce, reset: upgrade.reset },
    resetId: isStateless ? `stateless:${draft.freshId}` : resetIdOf(upgrade.reset),
    fallback: startsAnew ? 'OtherState' : undefined,
  });
  if (status.deployment) draft.note('UpgradeStarted', `Starting revision ${revision} as a standby`);
  else draft.note('Launching', `Starting revision ${revision}`);
  if (isStateless)
    draft.warn('StateReset', `Revision ${revision} will start with no state: spec.upgrade.mode is stateless`);
  if (isReset && status.applied)
    draft.warn('StateReset', `The job will start with no state, unless the reset "${upgrade.reset}" has acted before`);
}

function relaunchOf(
  draft: Draft,
  deployment: DeploymentRecord,
): Pick<Intent, 'purpose' | 'parallelism' | 'cause'> | undefined {
  const { version } = draft.target;
  const seen = draft.seen(deployment);
  if (seen?.mustMove && !hasGivenUp(seen)) {
    return { purpose: 'Move', parallelism: deployment.parallelism, cause: seen.mustMove };
  }
  if (deployment.progress !== 'Checkpointed') return undefined;
  if (version?.revision !== deployment.revision || seen?.report?.phase !== 'Running') return undefined;
  const parallelism = wantedWorkers(draft.status, version);
  if (parallelism === deployment.parallelism) return undefined;
  return { purpose: 'Rescale', parallelism, cause: `it needs ${parallelism} workers` };
}

/** Launches the running revision on other pods, or on another number of them. */
export function beginRelaunch(draft: Draft): void {
  const { deployment, attempt } = draft.status;
  if (!deployment || deployment.progress === 'Finished' || deployment.stop || attempt || draft.target.suspend) return;
  const relaunch = relaunchOf(draft, deployment);
  const { id, revision, edition, request, fromSavepoint, failedRelaunch: failed } = deployment;
  if (!relaunch || (failed && failed.cause === relaunch.cause && draft.msSince(failed.time) < RELAUNCH_PAUSE_MS))
    return;
  begin(draft, { ...relaunch, copyOf: id, revision, edition, request, fromSavepoint });
  draft.note(`${relaunch.purpose}Started`, `Starting new pods for the job: ${relaunch.cause}`);
}
