/** The status of a StreamJob. It is a record for people and a log of intent: losing it loses no state. */
import { z } from 'zod';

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

const deployment = z.object({
  id: z.string(),
  revision: z.string(),
  fromSavepoint: z.string().optional(),
  since: time,
  progress: z.enum(['Authorised', 'Started', 'Checkpointed', 'Finished']),
  stop: z.object({ requestId: z.string(), since: time }).optional(),
});

const attempt = z.object({
  id: z.string(),
  revision: z.string(),
  fromSavepoint: z.string().optional(),
  generation: count,
  since: time,
});

const lastUpgrade = z.object({
  outcome: z.enum(['InProgress', 'Succeeded', 'Blocked', 'Failed']),
  time,
  fromDeployment: z.string(),
  fromRevision: z.string(),
  toRevision: z.string().optional(),
  restoredFrom: z.enum(['savepoint', 'checkpoint']).optional(),
  stoppedAt: time.optional(),
  gapMs: count.optional(),
});

export const statusSchema = z.object({
  phase: z
    .enum(['Pending', 'Running', 'Upgrading', 'Restarting', 'Suspended', 'Finished', 'Failed'])
    .describe('Where the job stands.'),
  observedGeneration: count.describe('The generation of the spec that this status is about.'),
  conditions: z
    .array(condition)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] })
    .describe('Ready and UpgradeBlocked.'),
  restarts: count.describe('Restarts after failures, over all versions of the job.'),
  problem: z
    .object({ ...problem, time, occurrences: count })
    .optional()
    .describe('The latest trouble. The next completed checkpoint clears it.'),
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
  lastUpgrade: lastUpgrade
    .optional()
    .describe('The latest upgrade. It has Succeeded once the new version has completed a checkpoint.'),
  workers: z
    .array(z.object({ index: count, pid: count }))
    .optional()
    .describe('The process id of each connected worker, within its pod.'),
  deployment: deployment.optional().describe('The launch that is in charge of the job.'),
  attempt: attempt.optional().describe('A launch that is getting ready to take over.'),
  blocked: z
    .object({ revision: z.string(), generation: count, ...problem })
    .optional()
    .describe('A version that could not start. It is not tried again until the spec or the code changes.'),
  storageUrl: z.string().optional().describe("Where the job's checkpoints are."),
});

export type Status = z.output<typeof statusSchema>;
export type Phase = Status['phase'];
export type Condition = z.output<typeof condition>;
export type DeploymentRecord = z.output<typeof deployment>;
export type AttemptRecord = z.output<typeof attempt>;

export function conditionOf(status: Status | undefined, type: 'Ready' | 'UpgradeBlocked'): Condition | undefined {
  return status?.conditions.find((candidate) => candidate.type === type);
}
