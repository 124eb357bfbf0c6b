/**
 * The alerts, defined once. The schema of `spec.alerts`, the job's own evaluation, the conditions and the chart's
 * PrometheusRule are all made from this table. An alert fires while its measure is at or above its threshold.
 */
import type { AlertCondition } from './diagnostics.ts';
import type { DeploymentPhase } from './job-control.ts';
import type { CheckpointSettings } from './revision.ts';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

/** Those in which a deployment has the job, and evaluates its alerts. */
export const WATCHED_PHASES: DeploymentPhase[] = ['Restoring', 'Running', 'Restarting', 'Stopping'];

export interface AlertDefinition {
  condition: AlertCondition;
  severity: 'warning' | 'critical';
  summary: string;
  /** What the threshold is compared with. Durations are milliseconds. */
  measure: string;
  unit: 'count' | 'duration' | 'size' | 'factor' | 'share';
  /** The default, which may follow the job's checkpoint settings. */
  threshold: number | { text: string; of(checkpoint: CheckpointSettings): number };
  /** The default, for a measure that looks back. */
  windowMs?: number;
}

/** Of those that fire, the first is the reason of its condition. */
const DEFINITIONS = {
  CheckpointStale: {
    condition: 'CheckpointsHealthy',
    severity: 'critical',
    summary: 'The job has stopped completing checkpoints',
    measure: 'The time since the last completed checkpoint',
    unit: 'duration',
    threshold: {
      text: 'the timeout plus two intervals',
      of: ({ intervalMs, minPauseMs, timeoutMs }) => 2 * Math.max(intervalMs, minPauseMs) + timeoutMs,
    },
  },
  RestartLoop: {
    condition: 'CheckpointsHealthy',
    severity: 'critical',
    summary: 'The job keeps restarting',
    measure: 'The number of restarts within the window',
    unit: 'count',
    threshold: 3,
    windowMs: 5 * MINUTE,
  },
  CheckpointFailed: {
    condition: 'CheckpointsHealthy',
    severity: 'critical',
    summary: 'Checkpoints fail',
    measure: 'The number of failures since the last completed checkpoint',
    unit: 'count',
    threshold: 1,
  },
  CheckpointSlow: {
    condition: 'CheckpointsHealthy',
    severity: 'warning',
    summary: 'Checkpoints are slow',
    measure: 'The duration of the last checkpoint, or of the one in progress',
    unit: 'duration',
    threshold: { text: 'half the timeout, up to 2min', of: ({ timeoutMs }) => Math.min(timeoutMs / 2, 2 * MINUTE) },
  },
  CheckpointsBackToBack: {
    condition: 'CheckpointsHealthy',
    severity: 'warning',
    summary: 'Checkpoints run back to back',
    measure: 'The number of checkpoints in a row that outlasted the interval',
    unit: 'count',
    threshold: 3,
  },
  AlignmentSlow: {
    condition: 'CheckpointsHealthy',
    severity: 'warning',
    summary: 'Barriers queue behind records',
    measure: 'The alignment time of the last checkpoint',
    unit: 'duration',
    threshold: 30_000,
  },
  VolumeFilling: {
    condition: 'StateBounded',
    severity: 'critical',
    summary: 'A state volume is filling up',
    measure: 'The used share of the fullest volume',
    unit: 'share',
    threshold: 0.85,
  },
  WatermarkStalled: {
    condition: 'StateBounded',
    severity: 'warning',
    summary: 'Event time has stopped, so windows and timers wait',
    measure: 'The time for which a watermark has stood still while records arrived',
    unit: 'duration',
    threshold: 10 * MINUTE,
  },
  StateGrowing: {
    condition: 'StateBounded',
    severity: 'warning',
    summary: 'State grows steadily, and nothing clears it',
    measure: 'The steady growth within the window of states that have no TTL or timer',
    unit: 'size',
    threshold: 2 ** 20,
    windowMs: HOUR,
  },
  CheckpointSizeSurge: {
    condition: 'StateBounded',
    severity: 'warning',
    summary: 'The size of checkpoints has surged',
    measure: 'The size of the last checkpoint over the largest until a window ago',
    unit: 'factor',
    threshold: 2,
    windowMs: HOUR,
  },
} satisfies Record<string, AlertDefinition>;

export type AlertName = keyof typeof DEFINITIONS;
export const ALERTS: Record<AlertName, AlertDefinition> = DEFINITIONS;
export const ALERT_NAMES = Object.keys(ALERTS) as AlertName[];

/** `spec.alerts`, as parsed. */
export type AlertSettings = Partial<Record<string, { enabled: boolean; threshold?: number; window?: number }>>;

/** The policy that an operator passes on each time it asks for a report, so that editing it restarts nothing. */
export interface Monitoring {
  alerts?: AlertSettings;
  metrics?: { flinkNames: boolean };
}

/** Its key in `spec.alerts`. */
export function fieldOf(name: AlertName): string {
  return name[0]!.toLowerCase() + name.slice(1);
}

/** Undefined for one that is turned off. */
export function tuningOf(
  name: AlertName,
  settings: AlertSettings | undefined,
  checkpoint: CheckpointSettings,
): { threshold: number; windowMs: number } | undefined {
  const { threshold, windowMs = 0 } = ALERTS[name];
  const given = settings?.[fieldOf(name)];
  if (given?.enabled === false) return undefined;
  return {
    threshold: given?.threshold ?? (typeof threshold === 'number' ? threshold : threshold.of(checkpoint)),
    windowMs: given?.window ?? windowMs,
  };
}

function scaled(value: number, units: [size: number, name: string][]): string {
  const [size, name] = units.findLast(([least]) => Math.abs(value) >= least) ?? units[0]!;
  return `${Number((value / size).toPrecision(3))}${name}`;
}

/** For people, in spellings that a spec takes too. */
export const TEXT_OF: Record<AlertDefinition['unit'], (value: number) => string> = {
  count: (value) => Math.round(value).toLocaleString('en'),
  duration: (ms) =>
    scaled(ms, [
      [1, 'ms'],
      [1000, 's'],
      [MINUTE, 'min'],
      [HOUR, 'h'],
      [24 * HOUR, 'd'],
    ]),
  size: (bytes) =>
    scaled(
      bytes,
      ['B', 'KiB', 'MiB', 'GiB', 'TiB'].map((name, power) => [1024 ** power, name]),
    ),
  factor: (value) => String(Number(value.toPrecision(3))),
  share: (value) => `${Math.round(value * 100)}%`,
};
