/** An attempt is a launch of the wanted revision as a standby. Whatever becomes of it, the running job is untouched. */
import type { AttemptRecord } from '../../api/status.ts';
import type { Draft } from './draft.ts';
import type { Trouble } from './model.ts';
import { isAtRest } from './phases.ts';

export const STANDBY_DEADLINE_MS = 5 * 60_000;

function needsLaunch({ status, target }: Draft): boolean {
  if (target.suspend || target.version === undefined) return false;
  const { revision, fromSavepoint } = target.version;
  // The ledger decides whether a value rewinds the job. One that has acted before costs a restart and no more.
  const hasNewSavepoint = fromSavepoint !== undefined && fromSavepoint !== status.deployment?.fromSavepoint;
  return status.deployment?.revision !== revision || hasNewSavepoint;
}

/** Why the applied generation will not be launched, if it will not. */
export function refusal(draft: Draft): Trouble | undefined {
  const { status, target } = draft;
  if (target.invalid) return target.invalid;
  if (!needsLaunch(draft)) return undefined;
  if (status.storageUrl && status.storageUrl !== target.version.storageUrl) {
    const message = `spec.storage.url: the job's state is in ${status.storageUrl}, so a move to ${target.version.storageUrl} would leave it behind. Set that URL again, or delete the StreamJob and apply it anew`;
    return { reason: 'StorageMoved', message, fatal: true };
  }
  return status.blocked && { reason: status.blocked.reason, message: status.blocked.message, fatal: true };
}

/** Forgets an attempt or a refusal that was about an earlier spec. */
export function dropOutdated(draft: Draft): void {
  const { status, target } = draft;
  const isWanted = (record: { revision: string; generation: number }): boolean =>
    !target.suspend && record.generation === target.generation && record.revision === target.version?.revision;
  if (status.blocked && !isWanted(status.blocked)) status.blocked = undefined;
  // Once the old version has been told to stop, the checked standby is the surest way to keep the job running.
  const isCommitted = status.deployment?.stop !== undefined && !target.suspend;
  if (status.attempt && !isWanted(status.attempt) && !isCommitted) {
    draft.note('AttemptReplaced', `Revision ${status.attempt.revision} gives way to a newer spec`);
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
  if (draft.msSince(attempt.since) < STANDBY_DEADLINE_MS) return undefined;
  const cause = (seen?.trouble ?? seen?.report?.problem)?.message ?? 'its pods did not answer';
  const message = `The new version was not ready within ${STANDBY_DEADLINE_MS / 60_000} minutes: ${cause}`;
  return { reason: 'DeadlineExceeded', message };
}

export function endFailedAttempt(draft: Draft): void {
  const { status } = draft;
  if (!status.attempt || status.deployment?.stop) return;
  const failure = failureOf(draft, status.attempt);
  if (!failure) return;
  const { revision, generation } = status.attempt;
  status.blocked = { revision, generation, reason: failure.reason, message: failure.message };
  status.attempt = undefined;
}

export function beginAttempt(draft: Draft): void {
  const { status, target } = draft;
  if (!target.version || !needsLaunch(draft) || refusal(draft) || status.attempt || status.deployment?.stop) return;
  const { revision, fromSavepoint } = target.version;
  status.attempt = { id: draft.freshId, revision, fromSavepoint, generation: target.generation, since: draft.time };
  if (status.deployment) draft.note('UpgradeStarted', `Starting revision ${revision} as a standby`);
  else draft.note('Launching', `Starting revision ${revision}`);
}
