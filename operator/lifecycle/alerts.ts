/** Turns the alerts that a job reports into events and into the verdicts of two conditions. */
import { ALERT_NAMES, ALERTS, type AlertName, tuningOf, WATCHED_PHASES } from '../../api/alerts.ts';
import type { AlertCondition } from '../../api/diagnostics.ts';
import { type Condition, conditionOf, type Status } from '../../api/status.ts';
import type { Draft } from './draft.ts';

const LONGEST_MESSAGE = 500;
/** A job that is launched again after a long break is not stale while it starts. */
const START_MS = 60_000;

const QUIET: Record<AlertCondition, string> = {
  CheckpointsHealthy: 'No alert about checkpoints or restarts fires',
  StateBounded: 'No alert about state fires',
};

/** A job that does not answer, or has failed, keeps the alerts that it had, and its checkpoints age all the same. */
function whileSilent(draft: Draft): { name: string; message: string }[] {
  const { status, target } = draft;
  const { alerts = [], lastCheckpoint, deployment } = status;
  const { version } = target;
  const tuning = version?.checkpoint && tuningOf('CheckpointStale', version.alerts, version.checkpoint);
  if (!tuning || !lastCheckpoint || deployment?.progress !== 'Checkpointed') return alerts;
  const ready = conditionOf(status, 'Ready')!;
  const isDown = ready.status === 'False' && draft.msSince(ready.lastTransitionTime) >= START_MS;
  if (!isDown || draft.msSince(lastCheckpoint.time) < tuning.threshold) return alerts;
  const message = `${ALERTS.CheckpointStale.summary}. It is down, and its last known one is from ${lastCheckpoint.time}`;
  return [...alerts, { name: 'CheckpointStale', message }];
}

/** An alert keeps the message that it began with, so that a moving measure does not rewrite the status. */
export function recordAlerts(draft: Draft): void {
  const { status } = draft;
  const before = status.alerts ?? [];
  const isAtWork = status.deployment !== undefined && status.deployment.progress !== 'Finished';
  const report = draft.seen(status.deployment)?.report;
  const isWatching = report !== undefined && WATCHED_PHASES.includes(report.phase);
  const reported = !isAtWork ? [] : isWatching ? (report.alerts ?? []) : whileSilent(draft);
  const alerts = ALERT_NAMES.flatMap((name) => {
    const fired = reported.find((alert) => alert.name === name);
    const known = before.find((alert) => alert.name === name);
    if (known && !fired) draft.note('AlertCleared', `${name} has cleared`);
    if (known || !fired) return fired && known ? [known] : [];
    const message = String(fired.message).slice(0, LONGEST_MESSAGE);
    draft.warn(name, message);
    return [{ name, message, since: draft.time }];
  });
  status.alerts = alerts.length > 0 ? alerts : undefined;
}

export function alertVerdict(
  status: Status,
  type: AlertCondition,
): Pick<Condition, 'type' | 'status' | 'reason' | 'message'> {
  const [first, ...others] = (status.alerts ?? []).filter(({ name }) => ALERTS[name as AlertName].condition === type);
  if (first === undefined) return { type, status: 'True', reason: 'NoAlert', message: QUIET[type] };
  const also = others.length > 0 ? `. Also firing: ${others.map(({ name }) => name).join(', ')}` : '';
  return { type, status: 'False', reason: first.name, message: first.message + also };
}
