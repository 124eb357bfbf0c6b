/** Derives the phase, the problem and the conditions, which no decision depends on. */
import { type AttemptRecord, type Condition, conditionOf, type Phase, type Status } from '../../api/status.ts';
import { alertVerdict, recordAlerts } from './alerts.ts';
import type { Draft } from './draft.ts';
import type { ObservedDeployment, Trouble } from './model.ts';
import { hasGivenUp } from './phases.ts';
import { refusal } from './refusal.ts';
import { ROLLBACK_FAILED, wasRolledBack } from './rollback.ts';
import { recordUnboundedState, stateVerdict } from './unbounded-state.ts';

type Verdict = Pick<Condition, 'reason' | 'message'>;

const SUPERSEDED: Trouble = {
  reason: 'Superseded',
  message: 'Another deployment that uses the same storage has taken the job over',
};

const UNREADY: Record<Exclude<Phase, 'Finished'>, Verdict> = {
  Pending: { reason: 'Starting', message: 'The job is starting' },
  Running: { reason: 'AwaitingCheckpoint', message: 'This version has not completed a checkpoint yet' },
  Upgrading: { reason: 'Upgrading', message: 'A new version is taking over' },
  RollingBack: { reason: 'RollingBack', message: 'The last good version is taking over again' },
  Restarting: { reason: 'Restarting', message: 'The job is restarting' },
  Suspended: { reason: 'Suspended', message: 'The job is suspended' },
  Failed: { reason: 'Failed', message: 'The job has failed' },
};

const WAITS: Record<AttemptRecord['waitingFor'], string> = {
  Pods: 'New pods are starting beside the old ones',
  Room: 'New pods are waiting for room beside the old ones',
  CatchUp: 'New pods are restoring the state and catching up',
  HandOver: 'The old pods are stopping, for the new ones to take over',
};

function phaseOf(draft: Draft, refused: Trouble | undefined): Phase {
  const { deployment, attempt, lastUpgrade } = draft.status;
  if (!deployment) {
    if (draft.target.suspend) return 'Suspended';
    return refused?.fatal ? 'Failed' : 'Pending';
  }
  if (attempt) return attempt.purpose === 'Rollback' ? 'RollingBack' : 'Upgrading';
  if (deployment.progress === 'Finished') return 'Finished';
  const seen = draft.seen(deployment);
  const phase = seen?.report?.phase;
  if (hasGivenUp(seen) || draft.status.blocked?.reason === ROLLBACK_FAILED) return 'Failed';
  if (deployment.purpose === 'Rollback' && !deployment.checkpointedAt) return 'RollingBack';
  if (phase === 'Running' || phase === 'Stopping') return 'Running';
  if (phase === 'Restarting' || deployment.progress !== 'Authorised') return 'Restarting';
  return lastUpgrade?.outcome === 'InProgress' ? 'Upgrading' : 'Pending';
}

function troubleOf(seen: ObservedDeployment | undefined): (Trouble & { time?: string }) | undefined {
  if (seen?.report?.phase === 'Superseded') return SUPERSEDED;
  return hasGivenUp(seen) ? seen?.report?.problem : (seen?.trouble ?? seen?.report?.problem);
}

function recordProblem(draft: Draft): void {
  const { status } = draft;
  const trouble = troubleOf(draft.seen(status.attempt)) ?? troubleOf(draft.seen(status.deployment));
  const known = trouble?.message === status.problem?.message ? status.problem : undefined;
  if (trouble && !known) draft.warn(trouble.reason, trouble.message);
  status.problem = trouble && {
    reason: trouble.reason,
    message: trouble.message,
    time: trouble.time ?? known?.time ?? draft.time,
    occurrences: trouble.occurrences ?? 1,
  };
}

function recordRefusal(draft: Draft, refused: Trouble): void {
  const { status, target } = draft;
  const before = conditionOf(status, 'UpgradeBlocked');
  if (before?.message === refused.message && before.observedGeneration === target.generation) return;
  draft.warn('UpgradeBlocked', refused.message);
  if (!status.deployment || wasRolledBack(status) || status.lastUpgrade?.outcome === 'InProgress') return;
  status.lastUpgrade = {
    outcome: 'Blocked',
    time: draft.time,
    fromDeployment: status.deployment.id,
    fromRevision: status.deployment.revision,
    toRevision: target.version?.revision,
  };
}

function whyUnready({ status, target }: Draft): Verdict | undefined {
  const { phase, deployment, attempt, problem } = status;
  if (target.suspend && deployment && phase !== 'Finished')
    return { reason: 'Suspending', message: 'The job is stopping with a savepoint' };
  if (deployment?.stop && !attempt) return UNREADY.Restarting;
  if (deployment && attempt && !problem) return { reason: phase, message: WAITS[attempt.waitingFor] };
  if (phase === 'Finished' || (phase === 'Running' && deployment?.progress === 'Checkpointed')) return undefined;
  return problem ?? UNREADY[phase];
}

/** Keeps the time of the last transition, so that a status that says the same is equal. */
export function setCondition(status: Status, update: Omit<Condition, 'observedGeneration'>): void {
  const before = status.conditions.find(({ type }) => type === update.type);
  const condition: Condition = {
    type: update.type,
    status: update.status,
    reason: update.reason,
    message: update.message,
    observedGeneration: status.observedGeneration,
    lastTransitionTime: before?.status === update.status ? before.lastTransitionTime : update.lastTransitionTime,
  };
  status.conditions = before
    ? status.conditions.with(status.conditions.indexOf(before), condition)
    : [...status.conditions, condition];
}

export function summarise(draft: Draft): void {
  const { status, time: lastTransitionTime } = draft;
  const refused = refusal(draft);
  const phase = phaseOf(draft, refused);
  if (phase === 'Suspended' && status.phase !== phase) draft.note(phase, UNREADY.Suspended.message);
  status.phase = phase;
  if (!status.deployment || phase === 'Finished') status.workers = undefined;
  status.parallelism = phase === 'Finished' ? 0 : (status.deployment?.parallelism ?? 0);
  recordProblem(draft);
  if (refused) recordRefusal(draft, refused);

  const unready = refused ?? whyUnready(draft);
  const ready = unready ?? { reason: phase, message: `The job is ${phase.toLowerCase()}` };
  const blocked = refused ?? { reason: 'NotBlocked', message: 'The applied generation has not been refused' };
  setCondition(status, { ...ready, type: 'Ready', status: unready ? 'False' : 'True', lastTransitionTime });
  setCondition(status, { ...blocked, type: 'UpgradeBlocked', status: refused ? 'True' : 'False', lastTransitionTime });
  // For kstatus, and so for Flux: whether it needs a person, or only time.
  const isStalled = !!unready && (refused?.fatal === true || phase === 'Failed');
  const isReconciling = !!unready && !isStalled && phase !== 'Suspended';
  setCondition(status, { ...ready, type: 'Stalled', status: isStalled ? 'True' : 'False', lastTransitionTime });
  setCondition(status, { ...ready, type: 'Reconciling', status: isReconciling ? 'True' : 'False', lastTransitionTime });
  recordAlerts(draft);
  setCondition(status, { ...alertVerdict(status, 'CheckpointsHealthy'), lastTransitionTime });
  recordUnboundedState(draft);
  setCondition(status, { ...stateVerdict(status), lastTransitionTime });
}
