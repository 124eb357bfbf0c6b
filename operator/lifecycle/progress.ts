/** Brings the status up to date with what the deployment in charge reports. */
import type { JobReport } from '../../api/job-control.ts';
import type { DeploymentRecord } from '../../api/status.ts';
import type { Draft } from './draft.ts';
import { hasGivenUp, hasTakenOver } from './phases.ts';

/**
 * With the status lost, finds the deployment in charge: the newest that has taken over, or else the oldest.
 * A wrong guess costs a restart and no more, because the ledger decides who may write.
 */
export function adopt(draft: Draft): void {
  const byAge = draft.observed.deployments.toSorted((a, b) => a.createdAt.localeCompare(b.createdAt));
  const found = byAge.findLast((seen) => hasTakenOver(seen) && seen.report?.phase !== 'Superseded') ?? byAge[0];
  if (!found) return;
  const { id, revision, report } = found;
  draft.status.deployment = {
    id,
    revision,
    fromSavepoint: report?.fromSavepoint,
    since: draft.time,
    progress: 'Authorised',
  };
  draft.note('Adopted', `Found deployment ${id}, of which the status had no record`);
}

function advance(draft: Draft, deployment: DeploymentRecord, report: JobReport): void {
  if (report.phase === 'Finished') {
    deployment.progress = 'Finished';
    if (report.alreadyFinished) draft.note('AlreadyFinished', 'The job had already finished, so it adds no output');
    else draft.note('Finished', 'The input has ended and all output is committed');
    return;
  }
  if (deployment.progress === 'Authorised' && (report.processingSince || report.hasCheckpointed)) {
    deployment.progress = 'Started';
    const { savepoint, checkpointId } = report.lastRestore ?? {};
    const origin = savepoint ? `the savepoint ${savepoint}` : checkpointId ? `checkpoint ${checkpointId}` : 'the start';
    draft.note('Started', `Revision ${deployment.revision} is running from ${origin}`);
  }
  if (report.hasCheckpointed) deployment.progress = 'Checkpointed';
}

function settleUpgrade(draft: Draft, deployment: DeploymentRecord, report: JobReport): void {
  const upgrade = draft.status.lastUpgrade;
  if (upgrade?.outcome !== 'InProgress') return;
  if (report.processingSince && upgrade.stoppedAt) {
    upgrade.gapMs ??= Math.max(0, Date.parse(report.processingSince) - Date.parse(upgrade.stoppedAt));
  }
  if (report.hasCheckpointed) {
    upgrade.outcome = 'Succeeded';
    const gap = upgrade.gapMs === undefined ? '' : `, with a gap of ${upgrade.gapMs} ms`;
    draft.note('Upgraded', `Upgraded to revision ${deployment.revision}${gap}`);
  } else if (hasGivenUp(draft.seen(deployment))) {
    upgrade.outcome = 'Failed';
  }
}

export function recordProgress(draft: Draft): void {
  const { status, target } = draft;
  const { deployment } = status;
  const report = draft.seen(deployment)?.report;
  status.workers = report?.workers;
  status.nextAttempt = report?.nextAttempt;
  if (!deployment || !report || deployment.progress === 'Finished') return;

  // A coordinator that has just started has not read these yet.
  status.restarts = Math.max(status.restarts, report.restarts);
  status.lastCheckpoint = report.lastCheckpoint ?? status.lastCheckpoint;
  status.lastSavepoint = report.lastSavepoint ?? status.lastSavepoint;
  status.lastRestore = report.lastRestore ?? status.lastRestore;
  if (report.hasCheckpointed && deployment.revision === target.version?.revision) {
    status.storageUrl ??= target.version.storageUrl;
  }
  advance(draft, deployment, report);
  settleUpgrade(draft, deployment, report);
}
