/** `weir skip`. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type RecordPosition, recordPositionSchema } from '../api/repair.ts';
import { describeRecord } from '../runtime/dataflow/step-error.ts';
import { UsageError } from './exit.ts';
import type { JobAddress } from './job-address.ts';
import { findTarget, type RepairTarget, submit } from './repair-target.ts';

/** A job that keeps failing may have to replay once before it knows the position. */
const PATIENCE_MS = 30_000;
const POLL_MS = 200;

interface SkipOptions extends JobAddress, Partial<RecordPosition> {
  lostOffsets?: boolean;
  json?: boolean;
}

export async function skip(name: string | undefined, options: SkipOptions): Promise<void> {
  const { source, position, lostOffsets } = options;
  const { data: given } = recordPositionSchema.safeParse({ source, position });
  if ((source ?? position) !== undefined && (!given || lostOffsets))
    throw new UsageError(
      'Give --source with --position, or --lost-offsets, or neither for the record that the job fails on',
    );
  const target = await findTarget(name, options);
  const outcome = await submit(
    target,
    lostOffsets ? { skipLostOffsets: true } : { skip: given ?? (await failingRecord(target)) },
  );
  if (options.json) console.log(JSON.stringify(outcome, null, 2));
  else
    console.log(`The job will pass over ${outcome.skip ? describeRecord(outcome.skip) : 'the offsets that are gone'}`);
}

async function failingRecord(target: RepairTarget): Promise<RecordPosition> {
  for (const giveUpAt = Date.now() + PATIENCE_MS; ; await sleep(POLL_MS)) {
    const { job, status, isStopped } = await target.view();
    if (status?.failingRecord) return status.failingRecord;
    const { problem, phase } = job?.status ?? {};
    if (!problem) throw new UsageError('The job is not failing on a record. To name one, give --source and --position');
    if (!isStopped && phase !== 'Failed' && Date.now() < giveUpAt) continue;
    throw new UsageError(
      `The job's failure names no record: ${problem.message}\nIf a record is the cause, start the job again: its replay finds the position`,
    );
  }
}
