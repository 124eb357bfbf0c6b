/** A stop through Flink's REST path suspends the job until its spec is next edited. The operator changes no spec. */
import type { Status } from '../../api/status.ts';
import type { Observed, Target } from './model.ts';

export function userStopOf(target: Target, previous: Status | undefined, observed: Observed): Status['userStop'] {
  const { generation } = target;
  const known = previous?.userStop;
  const reported = observed.deployments.find(({ report }) => report?.userStop)?.report?.userStop;
  if (reported && reported.requestId !== known?.requestId) return { ...reported, generation };
  // One that an edit has ended is remembered while pods still report it, or it would seem new.
  return reported || known?.generation === generation ? known : undefined;
}

export function obeying(stop: Status['userStop'], target: Target): Target {
  if (stop?.generation !== target.generation) return target;
  return { ...target, suspend: true, drain: target.drain || stop.drain };
}
