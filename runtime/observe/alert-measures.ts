/** What each alert of the table measures, as a pure function of a job's figures. */
import {
  ALERT_NAMES,
  ALERTS,
  type AlertName,
  type AlertSettings,
  TEXT_OF,
  tuningOf,
  WATCHED_PHASES,
} from '../../api/alerts.ts';
import type { Alert, CheckpointFigures, JobFigures } from '../../api/diagnostics.ts';
import { samplesWithin, unboundedGrowth } from './growth.ts';
import { sum } from './live-figures.ts';

/** A checkpoint that is over sooner holds nothing up, however short the interval. */
const BRIEF_CHECKPOINT_MS = 500;
/** Smaller checkpoints double whenever the changelog grows. */
const LEAST_SURGE_BYTES = 64 * 2 ** 20;

export interface AlertReading {
  name: AlertName;
  value: number;
  threshold: number;
  /** Where in the job it is. It never holds a key. */
  place?: string;
}

type Measure = (figures: JobFigures, windowMs: number) => Pick<AlertReading, 'value' | 'place'>;

export function completedCheckpoints({ checkpoints }: JobFigures): CheckpointFigures[] {
  return checkpoints.history.filter(({ status }) => status === 'Completed');
}

/** The ledger knows those from before this coordinator. A new version begins with a clean sheet. */
export function recentRestarts({ timeline, time }: JobFigures, windowMs: number): number {
  const launch = timeline.findLastIndex(({ type }) => type !== 'Restarted' && type !== 'Restored' && type !== 'Failed');
  return timeline.slice(launch + 1).filter((entry) => entry.type === 'Restarted' && time - entry.time <= windowMs)
    .length;
}

export function checkpointsBackToBack(figures: JobFigures): number {
  const { intervalMs, minPauseMs } = figures.job.checkpoint;
  const longEnough = Math.max(intervalMs, BRIEF_CHECKPOINT_MS, 4 * minPauseMs);
  const completed = completedCheckpoints(figures);
  return completed.length - 1 - completed.findLastIndex(({ durationMs }) => durationMs < longEnough);
}

/** A job that is working off its history fills its tables as steadily as a leak does. */
function isCatchingUp(figures: JobFigures, windowMs: number): boolean {
  const samples = samplesWithin(figures, windowMs).filter(({ backlog }) => backlog !== undefined);
  const [first, last] = [samples[0], samples.at(-1)];
  return !!first && first.backlog! - last!.backlog! > (last!.recordsRead - first.recordsRead) / 4;
}

function worst<T>(items: readonly T[], measure: (item: T) => number, place: (item: T) => string): ReturnType<Measure> {
  const item = items.toSorted((a, b) => measure(b) - measure(a))[0];
  return item === undefined ? { value: 0 } : { value: measure(item), place: place(item) };
}

const MEASURES: Record<AlertName, Measure> = {
  CheckpointStale: ({ time, job, checkpoints }) => {
    // A first restore may take as long as it needs, but one that fails does not stop the clock.
    const began = job.firstRunAt ?? (job.phase === 'Restarting' ? job.startedAt : time);
    return { value: time - Math.max(began, checkpoints.lastCompletedAt ?? 0) };
  },
  RestartLoop: (figures, windowMs) => ({ value: recentRestarts(figures, windowMs) }),
  CheckpointFailed: ({ checkpoints }) => ({ value: checkpoints.failedInARow }),
  CheckpointSlow: (figures) => {
    const current = figures.checkpoints.history.find(({ status }) => status === 'InProgress');
    return { value: Math.max(current?.durationMs ?? 0, completedCheckpoints(figures).at(-1)?.durationMs ?? 0) };
  },
  CheckpointsBackToBack: (figures) => ({ value: checkpointsBackToBack(figures) }),
  AlignmentSlow: (figures) => ({ value: completedCheckpoints(figures).at(-1)?.phases?.alignmentMs ?? 0 }),
  VolumeFilling: ({ workers }) =>
    worst(
      workers,
      ({ volumeUsedBytes, volumeBytes }) => volumeUsedBytes / Math.max(volumeBytes, 1),
      ({ index }) => `worker ${index}`,
    ),
  WatermarkStalled: ({ graph }) =>
    worst(
      graph.nodes,
      ({ watermarkStalledMs }) => watermarkStalledMs ?? 0,
      ({ name }) => `step "${name}"`,
    ),
  StateGrowing: (figures, windowMs) => {
    const growths = isCatchingUp(figures, windowMs) ? [] : unboundedGrowth(figures, windowMs);
    const state = growths[0]?.state;
    return {
      value: sum(growths.map(({ bytes }) => bytes)),
      place: state && `state "${state.name}" of step "${state.step}"`,
    };
  },
  // State that has filled at an even pace for three windows has grown by only half in the last.
  CheckpointSizeSurge: (figures, windowMs) => {
    const samples = samplesWithin(figures, 3 * windowMs);
    const earlier = samples.filter(({ time }) => time <= figures.time - windowMs);
    const before = Math.max(LEAST_SURGE_BYTES / 2, ...earlier.map(({ checkpointBytes }) => checkpointBytes ?? 0));
    return { value: (samples.at(-1)?.checkpointBytes ?? 0) / before };
  },
};

/** Of the alerts that are on. A deployment that does not have the job has none. */
export function readAlerts(figures: JobFigures, settings: AlertSettings | undefined): AlertReading[] {
  if (!WATCHED_PHASES.includes(figures.job.phase)) return [];
  return ALERT_NAMES.flatMap((name) => {
    const tuning = tuningOf(name, settings, figures.job.checkpoint);
    return tuning ? { name, threshold: tuning.threshold, ...MEASURES[name](figures, tuning.windowMs) } : [];
  });
}

export function firing(readings: readonly AlertReading[]): Alert[] {
  return readings
    .filter(({ value, threshold }) => value >= threshold)
    .map(({ name, value, threshold, place }) => {
      const { condition, severity, summary, measure, unit } = ALERTS[name];
      const figures = `${measure} has reached ${TEXT_OF[unit](value)}, and the threshold is ${TEXT_OF[unit](threshold)}`;
      return { name, condition, severity, message: `${summary}${place ? `: ${place}` : ''}. ${figures}` };
    });
}
