/** The Savepoint resource, and where a job's portable savepoints go unless they are given a place. */
import { z } from 'zod';
import { objectName } from './fields.ts';

export const SAVEPOINT_KIND = 'Savepoint';
export const SAVEPOINTS = 'savepoints';

export const savepointSpecSchema = z
  .strictObject({
    jobName: objectName.describe('The StreamJob, in the same namespace.'),
    path: z
      .string()
      .regex(/^(s3:\/\/[^/]+\/.+|file:\/\/\/.+)$/, 'must be s3://bucket/prefix or file:///folder')
      .optional()
      .describe("A new or empty place for it. Below savepoints/ in the job's storage unless given."),
  })
  .meta({
    'x-kubernetes-validations': [{ rule: 'self == oldSelf', message: 'cannot change: create another Savepoint' }],
  });

const integer = z.number().meta({ type: 'integer' });

export const savepointStatusSchema = z.object({
  phase: z.enum(['Pending', 'InProgress', 'Completed', 'Failed']).describe('Completed and Failed are final.'),
  message: z.string().optional().describe('What it waits for, or why it failed.'),
  path: z.string().optional().describe('Where it is, once it is complete. A value for spec.fromSavepoint.'),
  time: z.string().meta({ format: 'date-time', title: 'time' }).optional().describe('When its state was taken.'),
  checkpointId: integer.optional().describe('The checkpoint that it holds the state of.'),
  bytes: integer.optional().describe('Its size.'),
});

export type SavepointStatus = z.output<typeof savepointStatusSchema>;

export interface SavepointResource {
  apiVersion: string;
  kind: string;
  metadata: { name?: string; generateName?: string; namespace: string; uid?: string; creationTimestamp?: Date };
  spec: z.output<typeof savepointSpecSchema>;
  status?: SavepointStatus;
}

/** Within a job's storage. Deleting the job's state spares the first, and retention looks after the second alone. */
export const SAVEPOINT_FOLDER = 'savepoints/';
export const SCHEDULED_FOLDER = `${SAVEPOINT_FOLDER}scheduled/`;

/** Such names sort by time, and are safe in any store. */
export function scheduledName(time: string): string {
  return time.replaceAll(':', '-');
}

/** Undefined for a name that no schedule has made. */
export function timeOfScheduled(name: string): string | undefined {
  const parts = /^(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d\.\d{3}Z)$/.exec(name);
  return parts?.slice(1).join(':');
}
