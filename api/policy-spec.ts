/** The fields of a spec that tell the operator how to treat a job. They are no part of its revision. */
import { z } from 'zod';
import { duration } from './fields.ts';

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

export const policyFields = {
  upgrade: upgrade.prefault({}).describe('How a new version takes over. Only a new reset restarts anything.'),
  restartNonce: request
    .optional()
    .describe('A new value launches the job again with its state, also if it has failed or was rolled back.'),
};

export type Policy = z.output<z.ZodObject<typeof policyFields>>;
