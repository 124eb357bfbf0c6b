/** Whether the spec calls for a launch, and whether it will get one. */
import type { Draft } from './draft.ts';
import type { Trouble } from './model.ts';

/** A one-time request that is set and has not been acted on. Removing one asks for nothing. */
export function isNew(request: string | undefined, handled: string | undefined): boolean {
  return request !== undefined && request !== handled;
}

export function needsLaunch({ status: { deployment, applied }, target: { suspend, version } }: Draft): boolean {
  if (suspend || version === undefined) return false;
  // The ledger decides whether a value rewinds the job. One that has acted before costs a restart and no more.
  return (
    deployment?.revision !== version.revision ||
    isNew(version.fromSavepoint, deployment.fromSavepoint) ||
    isNew(version.upgrade.reset, applied?.reset) ||
    isNew(version.restartNonce, applied?.restartNonce)
  );
}

/** Why the applied generation will not be launched, if it will not. */
export function refusal(draft: Draft): Trouble | undefined {
  const { status, target } = draft;
  if (target.invalid) return target.invalid;
  if (needsLaunch(draft) && status.storageUrl && status.storageUrl !== target.version.storageUrl) {
    const message = `spec.storage.url: the job's state is in ${status.storageUrl}, so a move to ${target.version.storageUrl} would leave it behind. Set that URL again, or delete the StreamJob and apply it anew`;
    return { reason: 'StorageMoved', message, fatal: true };
  }
  return status.blocked && { reason: status.blocked.reason, message: status.blocked.message, fatal: true };
}
