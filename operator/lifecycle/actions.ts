/** The actions that bring the world in line with the intent in the status. They follow from nothing else. */
import type { Draft } from './draft.ts';
import type { Action, Pace } from './model.ts';
import { hasGivenUp } from './phases.ts';

/** A wait that lasts longer is for a person or an outage, so it is not worth close watching. */
const CLOSE_WATCH_MS = 60_000;

/** For this long a standby that has caught up is left to stop its predecessor itself. */
export const DIRECT_DEADLINE_MS = 15_000;

function isDirect(draft: Draft): boolean {
  const { deployment, attempt } = draft.status;
  return (
    !!attempt && !attempt.fallback && !!deployment?.stop && draft.msSince(deployment.stop.since) < DIRECT_DEADLINE_MS
  );
}

function steer(draft: Draft): Action[] {
  const { deployment, attempt } = draft.status;
  const phase = draft.seen(deployment)?.report?.phase;
  if (!deployment || !phase || phase === 'Stopping') return [];
  const { id, stop } = deployment;
  const standby = draft.seen(attempt)?.report;
  if (stop && !isDirect(draft)) {
    return [{ kind: 'stop', deployment: id, requestId: stop.requestId, drain: draft.target.drain }];
  }
  if (phase === 'Standby') return [{ kind: 'activate', deployment: id }];
  if (!attempt || standby?.phase !== 'Standby' || (!stop && standby.following)) return [];
  return [{ kind: 'follow', deployment: attempt.id, predecessor: id, requestId: stop?.requestId }];
}

export function planActions(draft: Draft): Action[] {
  const { deployment, attempt } = draft.status;
  const wanted = [deployment?.progress === 'Finished' ? undefined : deployment, attempt].filter((record) => !!record);
  const kept = new Set([...wanted.map(({ id }) => id), deployment?.predecessor]);
  const isSettled = !attempt && deployment?.progress === 'Checkpointed' && draft.seen(deployment)?.complete;
  return [
    ...steer(draft),
    ...draft.observed.deployments
      .filter(({ id }) => !kept.has(id))
      .map(({ id }): Action => ({ kind: 'remove', deployment: id })),
    ...wanted
      .filter((record) => !draft.seen(record)?.complete && !draft.target.deleting)
      .map(({ id }): Action => ({ kind: 'deploy', deployment: id })),
    ...(isSettled ? draft.observed.spareVolumes : []).map((volume): Action => ({ kind: 'freeVolume', volume })),
  ];
}

export function choosePace(draft: Draft): Pace {
  const { deployment, attempt } = draft.status;
  const isRecent = (record: { since: string } | undefined): boolean =>
    !!record && draft.msSince(record.since) < CLOSE_WATCH_MS;
  const seen = draft.seen(deployment);
  // Questions would only take time from a standby that is taking over by itself.
  if (isDirect(draft)) return 'transition';
  if (isRecent(deployment?.stop) || (isRecent(deployment) && seen?.report?.phase === 'Standby')) return 'handOver';
  const awaitsCheckpoint = deployment?.progress === 'Authorised' || deployment?.progress === 'Started';
  return isRecent(attempt) ||
    attempt?.waitingFor === 'CatchUp' ||
    (awaitsCheckpoint && isRecent(deployment) && !hasGivenUp(seen))
    ? 'transition'
    : 'steady';
}
