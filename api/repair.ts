/** One-time requests that get a stuck job going again. The ledger records each id, so each acts once. */
import { z } from 'zod';
import { withRules } from './fields.ts';

export const MOST_REPAIRS = 20;
const ACTIONS = ['skip', 'restore', 'skipLostOffsets'] as const;
const text = z.string().min(1).max(2048);

export const recordPositionSchema = z.strictObject({
  source: text.describe("The source's uid."),
  position: text.describe("The record's position, as the job's error gives it."),
});

const repair = withRules(
  z.strictObject({
    id: z.string().min(1).max(64).describe('A new value makes a new request.'),
    skip: recordPositionSchema.optional().describe('A record to pass over, once.'),
    restore: text.optional().describe('The path of a savepoint or a retained checkpoint to go back to.'),
    skipLostOffsets: z
      .literal(true)
      .optional()
      .describe('At the next start, each Kafka partition whose offset is gone carries on from its earliest.'),
  }),
  [
    {
      message: `needs exactly one of ${ACTIONS.join(', ')}`,
      cel: `[${ACTIONS.map((action) => `has(self.${action})`).join(', ')}].exists_one(given, given)`,
      holds: (value) => ACTIONS.filter((action) => value[action] !== undefined).length === 1,
    },
  ],
);

export const repairsSchema = z.array(repair).max(MOST_REPAIRS);

export const repairStatusSchema = z.object({
  /** The record that the job last failed on, until it has got past that. */
  failingRecord: z.object({ source: z.string(), position: z.string() }).optional(),
  /** The ids of the latest requests that the ledger has. */
  accepted: z.array(z.string()),
  /** The latest checkpoints that the job can go back to, oldest first. */
  retained: z.array(z.object({ id: z.number().meta({ type: 'integer' }), time: z.string(), path: z.string() })),
});

export type RecordPosition = z.output<typeof recordPositionSchema>;
export type Repair = z.output<typeof repair>;
export type RepairStatus = z.output<typeof repairStatusSchema>;
