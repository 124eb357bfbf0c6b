/** The fields of a spec that tell the operator how to treat a job. They are no part of its revision. */
import { Cron } from 'croner';
import { z } from 'zod';
import { monitoringFields } from './alerts-spec.ts';
import { duration, withRules } from './fields.ts';

const token = z.union([z.string().min(1), z.int()], { error: 'must be text or a whole number' }).transform(String);
const request = token.meta({ title: 'text or number', 'x-kubernetes-int-or-string': true });

const upgrade = z.strictObject({
  mode: z
    .enum(['savepoint', 'last-state', 'stateless'])
    .default('savepoint')
    .describe(
      'Stop the old version with a savepoint, or take over from its last checkpoint. Both keep all state. With stateless, each new revision starts empty.',
    ),
  dropState: z.array(z.string().min(1)).default([]).describe('Uids whose stored state a new version may leave behind.'),
  reset: request.optional().describe('A new value starts the job again with no state. Each value acts once.'),
  rollback: z.boolean().default(true).describe('Whether a new version that fails gives way to the last good one.'),
  probation: duration()
    .prefault('5min')
    .describe('How long after its first checkpoint a new version can still be rolled back.'),
  deadline: duration(1000)
    .prefault('5min')
    .describe('How long new pods have to get ready, and then again to catch up with the running ones.'),
});

const TEN_YEARS_IN_DAYS = 3650;

function isCron(pattern: string): boolean {
  try {
    return pattern.trim().split(/\s+/).length <= 5 && !pattern.includes(':') && new Cron(pattern).nextRun() !== null;
  } catch {
    return false;
  }
}

const savepoints = withRules(
  z.strictObject({
    cron: z
      .string()
      .refine(isCron, 'must be five fields, such as "0 3 * * *"')
      .optional()
      .describe('When to take them, in UTC.'),
    interval: duration(1000, TEN_YEARS_IN_DAYS).optional().describe('Or the time from the start of one to the next.'),
    retain: z
      .strictObject({
        count: z.int32().min(1).max(100).default(10).describe('How many are kept.'),
        age: duration(1000, TEN_YEARS_IN_DAYS).optional().describe('Older ones are deleted, apart from the newest.'),
      })
      .prefault({})
      .describe('Which scheduled savepoints are kept. No others are ever deleted.'),
  }),
  [
    {
      message: 'needs either cron or interval',
      cel: 'has(self.cron) != has(self.interval)',
      holds: ({ cron, interval }) => (cron === undefined) !== (interval === undefined),
    },
  ],
);

const autoscale = withRules(
  z.strictObject({
    min: z.int32().min(1).default(1).describe('The fewest workers.'),
    max: z.int32().min(1).describe('The most workers.'),
    targetUtilisation: z
      .number()
      .min(0.1)
      .max(0.95)
      .default(0.7)
      .describe('The share of their time that workers are to be busy.'),
    stabilisation: duration().prefault('5min').describe('How long the load must call for a change before it is made.'),
    adviceOnly: z.boolean().default(false).describe('Only says in status.autoscale what it would do.'),
  }),
  [{ message: 'min must not exceed max', cel: 'self.min <= self.max', holds: ({ min, max }) => min <= max }],
);

const deletion = z.strictObject({
  state: z
    .enum(['keep', 'delete'])
    .default('keep')
    .describe('Whether the checkpoints outlive the StreamJob. Portable savepoints always do.'),
});

export const policyFields = {
  upgrade: upgrade.prefault({}).describe('How a new version takes over. Only a new reset restarts anything.'),
  restartNonce: request
    .optional()
    .describe('A new value launches the job again with its state, also if it has failed or was rolled back.'),
  savepoints: savepoints
    .optional()
    .describe("Portable savepoints on a schedule, below savepoints/scheduled/ in the job's storage."),
  autoscale: autoscale
    .optional()
    .describe('Fits the number of workers to the load, starting from parallelism. It never edits the spec.'),
  ...monitoringFields,
  deletion: deletion.prefault({}).describe('What deleting the StreamJob does.'),
};

export type Policy = z.output<z.ZodObject<typeof policyFields>>;
export type SavepointSchedule = z.output<typeof savepoints>;
export type AutoscaleSettings = z.output<typeof autoscale>;
