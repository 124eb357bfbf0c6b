/** Scheduled savepoints: one at a time, each followed by retention. The storage has the list, and the status a copy. */
import { Cron } from 'croner';
import type { JobReport } from '../../api/job-control.ts';
import type { SavepointSchedule } from '../../api/policy-spec.ts';
import { SCHEDULED_FOLDER, scheduledName } from '../../api/savepoint.ts';
import type { Status } from '../../api/status.ts';
import type { Draft } from './draft.ts';
import type { Action } from './model.ts';

export const SAVEPOINT_DEADLINE_MS = 6 * 60 * 60_000;
const RETENTION_RETRY_MS = 60_000;

type Schedule = NonNullable<Status['savepoints']>;

function dueAfter({ cron, interval }: SavepointSchedule, last: string): number {
  if (interval !== undefined) return Date.parse(last) + interval;
  return new Cron(cron!, { utcOffset: 0 }).nextRun(new Date(last))?.getTime() ?? Number.POSITIVE_INFINITY;
}

function askForRetention(draft: Draft, schedule: Schedule): void {
  schedule.retention = { requestId: draft.freshId, since: draft.time };
}

function settleSavepoint(draft: Draft, schedule: Schedule, report: JobReport | undefined): void {
  const { inFlight } = schedule;
  if (!inFlight) return;
  const progress = report?.savepoints?.find(({ requestId }) => requestId === inFlight.requestId);
  const isLate = draft.msSince(schedule.scheduledAt) >= SAVEPOINT_DEADLINE_MS;
  if (progress?.state !== 'Completed' && progress?.state !== 'Failed' && !isLate) return;
  schedule.inFlight = undefined;
  if (progress?.state === 'Completed') {
    schedule.problem = undefined;
    draft.note('SavepointCompleted', `Wrote the scheduled savepoint ${inFlight.path}`);
    askForRetention(draft, schedule);
  } else {
    schedule.problem = `The savepoint ${inFlight.path} failed: ${progress?.cause ?? 'it did not complete in time'}`;
    draft.warn('SavepointFailed', schedule.problem);
  }
}

function settleRetention(draft: Draft, schedule: Schedule, report: JobReport | undefined): void {
  const outcome = report?.retention;
  if (!schedule.retention || outcome?.requestId !== schedule.retention.requestId) return;
  if (outcome.kept) {
    schedule.kept = outcome.kept;
    if (schedule.retention.hasFailed) schedule.problem = undefined;
    schedule.retention = undefined;
  } else if (outcome.cause) {
    const problem = `Could not delete old savepoints: ${outcome.cause}`;
    if (schedule.problem !== problem) draft.warn('RetentionFailed', problem);
    schedule.problem = problem;
    if (draft.msSince(schedule.retention.since) >= RETENTION_RETRY_MS) askForRetention(draft, schedule);
    schedule.retention.hasFailed = true;
  }
}

/** Gives the calls to make. They are repeated until the report has them, because a restart forgets a request. */
export function followSchedule(draft: Draft): Action[] {
  const { status, target } = draft;
  const { version } = target;
  if (!version) return [];
  if (!version.savepoints) {
    status.savepoints = undefined;
    return [];
  }
  if (!status.savepoints) {
    status.savepoints = { scheduledAt: draft.time, kept: [] };
    askForRetention(draft, status.savepoints);
  }
  const { savepoints: schedule, deployment } = status;
  const report = draft.seen(deployment)?.report;
  settleSavepoint(draft, schedule, report);
  settleRetention(draft, schedule, report);
  if (!deployment || deployment.stop || report?.phase !== 'Running') return [];

  const { count, age } = version.savepoints.retain;
  const before = age === undefined ? undefined : new Date(Date.parse(draft.time) - age).toISOString();
  const older = schedule.kept.slice(0, -1);
  const hasExpired = older.length >= count || older.some(({ time }) => before !== undefined && time < before);
  if (hasExpired && !schedule.retention) askForRetention(draft, schedule);
  const isBusy = report.savepoints?.some(({ state }) => state === 'Pending' || state === 'Exporting');
  if (!schedule.inFlight && !isBusy && Date.parse(draft.time) >= dueAfter(version.savepoints, schedule.scheduledAt)) {
    schedule.scheduledAt = draft.time;
    // The job stays where its state is, whatever the spec or the chart's default says by now.
    const jobUrl = (status.storageUrl ?? version.storageUrl) + version.jobUrl.slice(version.storageUrl.length);
    schedule.inFlight = {
      requestId: draft.freshId,
      path: `${jobUrl}/${SCHEDULED_FOLDER}${scheduledName(draft.time)}`,
    };
  }

  const { inFlight, retention } = schedule;
  const actions: Action[] = [];
  if (inFlight && !report.savepoints?.some(({ requestId }) => requestId === inFlight.requestId)) {
    actions.push({
      kind: 'savepoint',
      deployment: deployment.id,
      request: { requestId: inFlight.requestId, target: inFlight.path },
    });
  }
  if (retention && report.retention?.requestId !== retention.requestId) {
    const request = { requestId: retention.requestId, count, before, spare: version.fromSavepoint };
    actions.push({ kind: 'retain', deployment: deployment.id, request });
  }
  return actions;
}
