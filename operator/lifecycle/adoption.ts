/** Rebuilds a lost status from what runs. A wrong guess costs a restart and no more: the ledger decides who may write. */
import { resetIdOf } from './attempt.ts';
import type { Draft } from './draft.ts';
import { hasTakenOver } from './phases.ts';

/** The deployment in charge is the newest that has taken over, or else the oldest. */
export function adopt(draft: Draft): void {
  const { version } = draft.target;
  const byAge = draft.observed.deployments.toSorted((a, b) => a.createdAt.localeCompare(b.createdAt));
  const found = byAge.findLast((seen) => hasTakenOver(seen) && seen.report?.phase !== 'Superseded') ?? byAge[0];
  if (!found) return;
  const { id, revision, report } = found;
  draft.status.deployment = {
    id,
    revision,
    parallelism: report?.parallelism ?? version?.parallelism ?? 1,
    fromSavepoint: report?.fromSavepoint,
    purpose: 'Apply',
    since: draft.time,
    progress: 'Authorised',
  };
  draft.note('Adopted', `Found deployment ${id}, of which the status had no record`);
  if (!version) return;
  // The spec's revision may have been tried before, so it does not count as new: that could start the job empty twice.
  const { reset } = version.upgrade;
  draft.status.applied = {
    edition: version.edition,
    restartNonce: version.restartNonce,
    reset: report?.reset === resetIdOf(reset) ? reset : undefined,
  };
}
