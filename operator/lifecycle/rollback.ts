/** How a rollback, or one that has failed, blocks the version that it was for. */
import type { Status } from '../../api/status.ts';
import type { Draft } from './draft.ts';
import type { Trouble } from './model.ts';

export const ROLLED_BACK = 'RolledBack';
export const ROLLBACK_FAILED = 'RollbackFailed';

export function wasRolledBack({ blocked }: Status): boolean {
  return blocked?.reason === ROLLED_BACK || blocked?.reason === ROLLBACK_FAILED;
}

export function block(
  draft: Draft,
  failed: { revision: string; request?: string },
  reason: string,
  message: string,
): void {
  const { version, generation } = draft.target;
  const request = version?.revision === failed.revision ? version.request : (draft.status.blocked ?? failed).request;
  draft.status.blocked = { request, generation, reason, message };
}

/** Rewinding to a state that the old code can read would repeat output, so that is for a person to ask for. */
export function failRollback(draft: Draft, rollback: { revision: string; cause?: string }, why: Trouble): void {
  const { status } = draft;
  const cause = rollback.cause ? `The new version failed: ${rollback.cause}. ` : '';
  const message = `${cause}The job is stopped, because revision ${rollback.revision} cannot take over again: ${why.message}`;
  block(draft, status.deployment!, ROLLBACK_FAILED, message);
  status.lastGood = undefined;
}
