/** Keeps `status.autoscale`: a recommendation is acted on once it has pointed the same way for long enough. */
import type { Status } from '../../api/status.ts';
import type { Draft } from '../lifecycle/draft.ts';
import { baselineOf, recommend } from './recommend.ts';

type Reason = NonNullable<Status['autoscale']>['reason'];

const MESSAGES: Record<Reason, string> = {
  Measuring: 'The load has yet to be measured',
  WithinTarget: 'The number of workers suits the load',
  Overloaded: 'The workers are busier than the target',
  Underused: 'Fewer workers would do',
  AtMaximum: 'The workers are busier than the target, but autoscale.max or maxParallelism allows no more',
  HotKey: 'One worker gets far more records than the others, so more workers would not help: look for a hot key',
  StateGrowing:
    'Records cost more because the state has grown, not because there are more of them, so no workers are added: bound the state, or give it more cache',
  HeldBack: 'There is a backlog although the workers have time to spare: a sink or a look-up holds the job back',
};
const ALARMING: Reason[] = ['AtMaximum', 'HotKey', 'StateGrowing'];

export function autoscale(draft: Draft): void {
  const { status, target } = draft;
  const { version } = target;
  const { deployment, attempt } = status;
  if (version && !version.autoscale) status.autoscale = undefined;
  const report = draft.seen(deployment)?.report;
  if (!version?.autoscale || deployment?.revision !== version.revision || attempt || report?.phase !== 'Running')
    return;

  const current = deployment.parallelism;
  const before = status.autoscale?.revision === version.revision ? status.autoscale : undefined;
  const baseline = before?.baseline ?? (report.load && baselineOf(report.load));
  const { workers: recommended, reason } = report.load
    ? recommend(report.load, version.autoscale, baseline)
    : { workers: current, reason: 'Measuring' as const };
  const since = before?.reason === reason && before.deployment === deployment.id ? before.since : draft.time;
  const isStable = draft.msSince(since) >= version.autoscale.stabilisation;
  status.autoscale = {
    workers: isStable && !version.autoscale.adviceOnly ? recommended : current,
    recommended,
    reason,
    message: MESSAGES[reason],
    since,
    isStable,
    specified: version.parallelism,
    revision: version.revision,
    deployment: deployment.id,
    baseline,
  };
  if (!isStable || (before?.isStable && before.since === since)) return;
  if (ALARMING.includes(reason)) draft.warn(reason, MESSAGES[reason]);
  else if (recommended !== current)
    draft.note('ScalingAdvised', `${MESSAGES[reason]}: ${recommended} would suit the load`);
}
