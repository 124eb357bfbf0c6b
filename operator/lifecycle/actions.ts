/** The actions that bring the world in line with the intent in the status. They follow from nothing else. */
import type { Draft } from './draft.ts';
import type { Action, Pace } from './model.ts';
import { hasGivenUp, hasTakenOver } from './phases.ts';

/** A wait that lasts longer is for a person or an outage, so it is not worth close watching. */
const CLOSE_WATCH_MS = 60_000;

function steer(draft: Draft): Action[] {
  const { deployment } = draft.status;
  const seen = draft.seen(deployment);
  const phase = seen?.report?.phase;
  if (!deployment || !phase) return [];
  if (!deployment.stop) return phase === 'Standby' ? [{ kind: 'activate', deployment: deployment.id }] : [];
  return phase === 'Stopping'
    ? []
    : [{ kind: 'stop', deployment: deployment.id, requestId: deployment.stop.requestId, drain: draft.target.drain }];
}

export function planActions(draft: Draft): Action[] {
  const { deployment, attempt, lastUpgrade } = draft.status;
  const wanted = [deployment?.progress === 'Finished' ? undefined : deployment, attempt].filter((record) => !!record);
  const kept = new Set(wanted.map(({ id }) => id));
  // Without a savepoint the old version may still be working, and it can until it is fenced.
  if (deployment && lastUpgrade?.outcome === 'InProgress' && !hasTakenOver(draft.seen(deployment))) {
    kept.add(lastUpgrade.fromDeployment);
  }
  const isSettled = !attempt && deployment?.progress === 'Checkpointed' && draft.seen(deployment)?.complete;
  return [
    ...steer(draft),
    ...draft.observed.deployments
      .filter(({ id }) => !kept.has(id))
      .map(({ id }): Action => ({ kind: 'remove', deployment: id })),
    ...wanted
      .filter((record) => !draft.seen(record)?.complete)
      .map(({ id, revision }): Action => ({ kind: 'deploy', deployment: id, revision })),
    ...(isSettled ? draft.observed.spareVolumes : []).map((volume): Action => ({ kind: 'freeVolume', volume })),
  ];
}

export function choosePace(draft: Draft): Pace {
  const { deployment, attempt } = draft.status;
  const isRecent = (record: { since: string } | undefined): boolean =>
    !!record && draft.msSince(record.since) < CLOSE_WATCH_MS;
  const seen = draft.seen(deployment);
  if (deployment?.stop || (isRecent(deployment) && seen?.report?.phase === 'Standby')) return 'handOver';
  const awaitsCheckpoint = deployment?.progress === 'Authorised' || deployment?.progress === 'Started';
  return isRecent(attempt) || (awaitsCheckpoint && isRecent(deployment) && !hasGivenUp(seen)) ? 'transition' : 'steady';
}
