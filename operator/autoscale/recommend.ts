/** How many workers a job's load calls for. */
import type { LoadReport } from '../../api/job-control.ts';
import type { AutoscaleSettings } from '../../api/policy-spec.ts';
import type { Status } from '../../api/status.ts';

/** Utilisation this close to the target changes nothing, so that a step up does not lead to a step down. */
const TOLERANCE = 0.1;
/** A backlog is to be gone in this time. */
const CATCH_UP_SECONDS = 600;
const MOST_SKEW = 1.5;
const STATE_GROWTH = 1.5;

type Autoscale = NonNullable<Status['autoscale']>;
export type Baseline = NonNullable<Autoscale['baseline']>;

export interface Recommendation {
  workers: number;
  reason: Autoscale['reason'];
}

export function withinBounds(workers: number, { min, max }: AutoscaleSettings): number {
  return Math.min(Math.max(workers, min), max);
}

const busyWorkers = ({ busy }: LoadReport): number => busy.reduce((sum, share) => sum + share, 0);

/** Undefined while no records flow. */
export function baselineOf(load: LoadReport): Baseline | undefined {
  if (load.recordsPerSecond < 1) return undefined;
  return { secondsPerRecord: busyWorkers(load) / load.recordsPerSecond, stateBytes: load.stateBytes };
}

function whenOverloaded(load: LoadReport, settings: AutoscaleSettings, baseline: Baseline | undefined): Recommendation {
  const { targetUtilisation: target } = settings;
  const current = load.busy.length;
  const arriving = load.recordsPerSecond + Math.max(load.backlogPerSecond ?? 0, 0);
  // At what a record cost while the state was small, the present input would fit.
  const wouldFit = baseline && arriving * baseline.secondsPerRecord <= current * target;
  if (wouldFit && load.stateBytes > baseline.stateBytes * STATE_GROWTH)
    return { workers: current, reason: 'StateGrowing' };
  const demand = (arriving + (load.backlog ?? 0) / CATCH_UP_SECONDS) / Math.max(load.recordsPerSecond, 1);
  // One step at most doubles, because what lies beyond a saturated worker is a guess.
  const needed = Math.min(Math.ceil((busyWorkers(load) * Math.max(demand, 1)) / target), 2 * current);
  const workers = Math.min(withinBounds(needed, settings), load.keyGroups);
  return workers > current ? { workers, reason: 'Overloaded' } : { workers: current, reason: 'AtMaximum' };
}

/** `baseline` is from when the revision began to run. */
export function recommend(load: LoadReport, settings: AutoscaleSettings, baseline?: Baseline): Recommendation {
  const { targetUtilisation: target } = settings;
  const current = load.busy.length;
  const busiest = Math.max(...load.busy);
  const ceiling = target + Math.min(TOLERANCE, (1 - target) / 2);
  if (busiest > ceiling && load.skew >= MOST_SKEW) return { workers: current, reason: 'HotKey' };
  if (busyWorkers(load) / current > ceiling) return whenOverloaded(load, settings, baseline);
  // Idle workers with a backlog are held back by a sink or a look-up, and fewer of them would be slower still.
  const isBehind = (load.backlog ?? 0) > Math.max(load.recordsPerSecond, 1) * 10;
  if (isBehind) return { workers: current, reason: busiest < target - TOLERANCE ? 'HeldBack' : 'WithinTarget' };
  const workers = withinBounds(Math.max(Math.ceil((busiest * current) / target), Math.ceil(current / 2)), settings);
  return workers < current ? { workers, reason: 'Underused' } : { workers: current, reason: 'WithinTarget' };
}
