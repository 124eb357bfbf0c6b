/** A new version is on probation. If it fails, the last good one is launched again, and takes the newest state. */
import type { DeploymentRecord } from '../../api/status.ts';
import { begin } from './attempt.ts';
import type { Draft } from './draft.ts';
import type { Trouble } from './model.ts';
import { faultOf, hasGivenUp } from './phases.ts';
import { block, failRollback, ROLLBACK_FAILED, ROLLED_BACK } from './rollback.ts';

/** For a deployment that is leaving. One that was failing is nothing to return to. */
export function noteLastGood(draft: Draft, old: DeploymentRecord): void {
  const seen = draft.seen(old);
  const isFailing = faultOf(seen) !== undefined && (seen?.trouble ?? seen?.report?.problem) !== undefined;
  if (old.progress !== 'Checkpointed' || isFailing) return;
  draft.status.lastGood = { id: old.id, revision: old.revision, edition: old.edition, parallelism: old.parallelism };
}

/** A version that the old one was stopped for, and that has yet to get as far as a standby. */
function failureToStart(draft: Draft, deployment: DeploymentRecord, deadlineMs: number): Trouble | undefined {
  const seen = draft.seen(deployment);
  const phase = seen?.report?.phase ?? 'Starting';
  if (deployment.progress !== 'Authorised' || (phase !== 'Starting' && phase !== 'Refused')) return undefined;
  if (phase === 'Refused' || seen?.trouble?.fatal) return seen?.report?.problem ?? seen?.trouble;
  const problem = seen?.trouble ?? seen?.report?.problem;
  if (draft.msSince(deployment.since) < deadlineMs || problem?.reason.endsWith('Unreachable')) return undefined;
  const cause = problem?.message ?? 'its pods did not answer';
  return { reason: 'DeadlineExceeded', message: `it did not start within ${deadlineMs / 1000} s: ${cause}` };
}

/** After its first checkpoint a version may fail once, since a restart cures much. */
function failureToRun(draft: Draft, deployment: DeploymentRecord): Trouble | undefined {
  const seen = draft.seen(deployment);
  const fault = faultOf(seen);
  const isFinal = hasGivenUp(seen) && seen?.report?.problem?.message === fault?.message;
  const repeats = fault?.crashing || (fault?.occurrences ?? 0) > 1;
  return deployment.progress !== 'Checkpointed' || isFinal || repeats ? fault : undefined;
}

function hasProvedItself(draft: Draft, deployment: DeploymentRecord, probationMs: number): boolean {
  const report = draft.seen(deployment)?.report;
  if (!deployment.checkpointedAt || report?.phase !== 'Running' || report.problem) return false;
  // A failure late in the probation gets as long again to repeat.
  return [deployment.checkpointedAt, report.fault?.time].every((time) => !time || draft.msSince(time) >= probationMs);
}

export function superviseProbation(draft: Draft): void {
  const { status, target } = draft;
  const { deployment, lastGood } = status;
  if (!deployment || deployment.progress === 'Finished' || deployment.stop || status.attempt || target.suspend) return;
  const report = draft.seen(deployment)?.report;
  if (deployment.purpose === 'Rollback' && report?.phase === 'Refused' && status.blocked?.reason !== ROLLBACK_FAILED) {
    failRollback(draft, deployment, report.problem!);
    return;
  }
  if (!lastGood || lastGood.revision === deployment.revision) return;
  if (target.version) {
    const { rollback, probation: ms, deadline: deadlineMs } = target.version.upgrade;
    deployment.probation = { rollback, ms, deadlineMs };
  }
  if (!deployment.probation) return;
  const { rollback, ms, deadlineMs } = deployment.probation;
  const failure =
    failureToStart(draft, deployment, deadlineMs) ?? (rollback ? failureToRun(draft, deployment) : undefined);
  if (!failure) {
    if (hasProvedItself(draft, deployment, ms)) status.lastGood = deployment.probation = undefined;
    return;
  }

  const { id: copyOf, revision, edition, parallelism } = lastGood;
  const { request, fromSavepoint } = deployment;
  const cause = failure.message;
  begin(draft, {
    purpose: 'Rollback',
    copyOf,
    revision,
    edition,
    parallelism,
    request,
    fromSavepoint,
    cause,
    fallback: 'NotRunning',
  });
  if (!status.blocked)
    block(draft, deployment, ROLLED_BACK, `Revision ${deployment.revision} failed and is rolled back: ${cause}`);
  if (status.lastUpgrade) status.lastUpgrade.outcome = 'Failed';
  draft.warn('RollingBack', `Going back to revision ${revision}`);
}
