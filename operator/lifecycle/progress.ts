/** Brings the status up to date with what the deployment in charge reports. */
import type { JobReport } from '../../api/job-control.ts';
import type { DeploymentRecord } from '../../api/status.ts';
import type { Draft } from './draft.ts';
import { hasGivenUp, hasTakenOver } from './phases.ts';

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
  if (!report.hasCheckpointed) return;
  deployment.progress = 'Checkpointed';
  deployment.checkpointedAt ??= draft.time;
}

function settleUpgrade(draft: Draft, deployment: DeploymentRecord, report: JobReport): void {
  const upgrade = draft.status.lastUpgrade;
  if (upgrade?.outcome !== 'InProgress') return;
  if (report.processingSince && upgrade.stoppedAt) {
    upgrade.gapMs ??= Math.max(0, Date.parse(report.processingSince) - Date.parse(upgrade.stoppedAt));
  }
  if (report.hasCheckpointed) {
    upgrade.outcome = deployment.purpose === 'Rollback' ? 'RolledBack' : 'Succeeded';
    const gap = upgrade.gapMs === undefined ? '' : `, with a gap of ${upgrade.gapMs} ms`;
    const [reason, message] = {
      Apply: ['Upgraded', `Upgraded to revision ${deployment.revision}`],
      Move: ['Moved', 'Moved to new pods'],
      Rescale: ['Rescaled', `Rescaled to ${deployment.parallelism} workers`],
      Rollback: ['RolledBack', `Rolled back to revision ${deployment.revision}`],
    }[deployment.purpose];
    draft.note(reason!, message + gap);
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
  status.repair = report.repair ?? status.repair;
  if (report.hasCheckpointed && deployment.revision === target.version?.revision) {
    deployment.edition = target.version.edition;
    if (status.applied) status.applied.edition = deployment.edition;
    status.storageUrl ??= target.version.storageUrl;
  }
  deployment.parallelism = report.parallelism;
  if (hasTakenOver(draft.seen(deployment))) deployment.predecessor = undefined;
  advance(draft, deployment, report);
  settleUpgrade(draft, deployment, report);
}
