/** The status of a StreamJob. It is a record for people and a log of intent: losing it loses no state. */
import { z } from 'zod';
import type { AlertCondition } from './diagnostics.ts';
import { repairStatusSchema } from './repair.ts';

const time = z.string().meta({ format: 'date-time', title: 'time' });
const count = z.number().meta({ type: 'integer' });
const problem = { reason: z.string(), message: z.string() };

const condition = z.object({
  type: z.string(),
  status: z.enum(['True', 'False']),
  ...problem,
  observedGeneration: count,
  lastTransitionTime: time,
});

const purpose = z.enum(['Apply', 'Move', 'Rescale', 'Rollback']);
/** Why the old version stops before the new one has its state. */
const fallback = z.enum(['NoRoom', 'CatchUpDeadline', 'NotRunning', 'OtherState']);

const launch = {
  id: z.string(),
  revision: z.string(),
  edition: z.string().optional(),
  parallelism: count,
  fromSavepoint: z.string().optional(),
  purpose,
  /** A digest of all that the spec asked of this launch. */
  request: z.string().optional(),
  since: time,
};

const deployment = z.object({
  ...launch,
  progress: z.enum(['Authorised', 'Started', 'Checkpointed', 'Finished']),
  checkpointedAt: time.optional(),
  /** The deployment that may work on until this one has fenced it. */
  predecessor: z.string().optional(),
  /** Present while it can be rolled back. */
  probation: z.object({ rollback: z.boolean(), ms: z.number(), deadlineMs: z.number() }).optional(),
  stop: z.object({ requestId: z.string(), since: time }).optional(),
  failedRelaunch: z.object({ cause: z.string(), time }).optional(),
});

const applied = z.object({
  edition: z.string(),
  reset: z.string().optional(),
  restartNonce: z.string().optional(),
});

const attempt = z.object({
  ...launch,
  /** The deployment whose release it runs. The spec's, when absent. */
  copyOf: z.string().optional(),
  applies: applied.optional(),
  resetId: z.string().optional(),
  cause: z.string().optional(),
  deadlineMs: z.number(),
  waitingFor: z.enum(['Pods', 'Room', 'CatchUp', 'HandOver']),
  standbySince: time.optional(),
  /** Since when the deployment in charge has not answered. */
  aloneSince: time.optional(),
  fallback: fallback.optional(),
});

const lastUpgrade = z.object({
  outcome: z.enum(['InProgress', 'Succeeded', 'Blocked', 'RolledBack', 'Failed']),
  time,
  purpose: purpose.optional(),
  fromDeployment: z.string(),
  fromRevision: z.string(),
  toRevision: z.string().optional(),
  method: z.enum(['RestoreAhead', 'StopThenStart']).optional(),
  fallback: fallback.optional(),
  restoredFrom: z.enum(['savepoint', 'checkpoint', 'nothing']).optional(),
  stoppedAt: time.optional(),
  gapMs: count.optional(),
});

const savepoints = z.object({
  scheduledAt: time,
  inFlight: z.object({ requestId: z.string(), path: z.string() }).optional(),
  retention: z.object({ requestId: z.string(), since: time, hasFailed: z.boolean().optional() }).optional(),
  kept: z.array(z.object({ path: z.string(), time })),
  problem: z.string().optional(),
});

const autoscale = z.object({
  workers: count,
  recommended: count,
  reason: z.enum([
    'Measuring',
    'WithinTarget',
    'Overloaded',
    'Underused',
    'AtMaximum',
    'HotKey',
    'StateGrowing',
    'HeldBack',
  ]),
  message: z.string(),
  since: time,
  isStable: z.boolean(),
  /** The `spec.parallelism`, the revision and the deployment that this is about. */
  specified: count,
  revision: z.string(),
  deployment: z.string(),
  baseline: z.object({ secondsPerRecord: z.number(), stateBytes: count }).optional(),
});

export const statusSchema = z.object({
  phase: z
    .enum(['Pending', 'Running', 'Upgrading', 'RollingBack', 'Restarting', 'Suspended', 'Finished', 'Failed'])
    .describe('Where the job stands.'),
  observedGeneration: count.describe('The generation of the spec that this status is about.'),
  conditions: z
    .array(condition)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] })
    .describe(
      'Ready, UpgradeBlocked, CheckpointsHealthy, StateBounded, and for Argo CD and Flux also Reconciling and Stalled.',
    ),
  restarts: count.describe('Restarts after failures, over all versions of the job.'),
  problem: z
    .object({ ...problem, time, occurrences: count })
    .optional()
    .describe('The latest trouble. The next completed checkpoint clears it.'),
  alerts: z
    .array(z.object({ name: z.string(), message: z.string(), since: time }))
    .optional()
    .describe('The alerts that fire.'),
  unboundedState: z.string().optional().describe('Which step of the plan has state without a bound, and what to do.'),
  nextAttempt: time.optional().describe('When the restart strategy tries again.'),
  lastCheckpoint: z
    .object({ id: count, time, durationMs: z.number(), uploadedBytes: count, fullBytes: count })
    .optional()
    .describe('The newest completed checkpoint.'),
  lastSavepoint: z
    .object({ path: z.string(), time, checkpointId: count, requestId: z.string() })
    .optional()
    .describe('The newest savepoint.'),
  lastRestore: z
    .object({
      checkpointId: count,
      savepoint: z.string().optional(),
      time,
      durationMs: z.number(),
      localBytes: count,
      downloadedBytes: count,
    })
    .optional()
    .describe('The latest restore, and how much of it came from local disk.'),
  repair: repairStatusSchema
    .optional()
    .describe('The record that the job fails on, the repairs that it has accepted, and its retained checkpoints.'),
  lastUpgrade: lastUpgrade
    .optional()
    .describe('The latest upgrade. It has Succeeded once the new version has completed a checkpoint.'),
  savepoints: savepoints.optional().describe('The scheduled savepoints, oldest first, and the one being taken.'),
  autoscale: autoscale.optional().describe('How many workers the autoscaler has chosen and recommends, and why.'),
  parallelism: count.optional().describe('The number of workers that the job has.'),
  workers: z
    .array(z.object({ index: count, pid: count }))
    .optional()
    .describe('The process id of each connected worker, within its pod.'),
  deployment: deployment.optional().describe('The launch that is in charge of the job.'),
  attempt: attempt.optional().describe('A launch that is getting ready to take over.'),
  applied: applied.optional().describe('The edition and the one-time requests of the spec that were last acted on.'),
  lastGood: z
    .object({ id: z.string(), revision: z.string(), edition: z.string().optional(), parallelism: count })
    .optional()
    .describe('The deployment that a rollback would launch a copy of.'),
  blocked: z
    .object({ request: z.string().optional(), generation: count, ...problem })
    .optional()
    .describe('A version that could not start, or was rolled back. It is not tried again unasked.'),
  userStop: z
    .object({ requestId: z.string(), drain: z.boolean().optional(), generation: count })
    .optional()
    .describe("A stop through Flink's REST path. The job is suspended for as long as the spec has this generation."),
  storageUrl: z.string().optional().describe("Where the job's checkpoints are."),
});

export type Status = z.output<typeof statusSchema>;
export type Phase = Status['phase'];

/** Whether nothing runs, nor will until someone asks for it. */
export function hasEnded(phase: Phase | undefined): boolean {
  return phase === 'Suspended' || phase === 'Finished' || phase === 'Failed';
}
export type Condition = z.output<typeof condition>;
export type DeploymentRecord = z.output<typeof deployment>;
export type AttemptRecord = z.output<typeof attempt>;
export type Fallback = z.output<typeof fallback>;

export function conditionOf(
  status: Status | undefined,
  type: 'Ready' | 'UpgradeBlocked' | AlertCondition,
): Condition | undefined {
  return status?.conditions.find((candidate) => candidate.type === type);
}
