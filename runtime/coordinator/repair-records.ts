/** How repairs pass through the ledger: a claim accepts them, and the checkpoint that has their effect settles them. */
import { MOST_REPAIRS, type Repair, type RepairStatus } from '../../api/repair.ts';
import type { JobRecord } from '../checkpoint/ledger.ts';
import { PATHS } from '../checkpoint/manifest.ts';
import type { RepairDone } from '../dataflow/repairs.ts';
import { describeRecord } from '../dataflow/step-error.ts';
import { extendTimeline } from '../observe/timeline.ts';

const IDS_REMEMBERED = 10 * MOST_REPAIRS;
const CHECKPOINTS_REPORTED = 20;

export function dueRepairs(requested: readonly Repair[] = [], job: JobRecord | undefined): Repair[] {
  return requested.filter(({ id }) => !job?.repairs?.accepted.includes(id));
}

function describe({ skip, restore }: Repair): string {
  if (skip) return `Asked to skip ${describeRecord(skip)}`;
  return restore ? `Asked to go back to ${restore}` : 'Asked to skip the offsets that are lost';
}

/** What a claim adds to the record. */
export function accepting(due: readonly Repair[], job: JobRecord | undefined): Partial<JobRecord> {
  if (due.length === 0) return {};
  const { accepted = [], pending = [] } = job?.repairs ?? {};
  return {
    repairs: {
      accepted: [...accepted, ...due.map(({ id }) => id)].slice(-IDS_REMEMBERED),
      pending: [...pending, ...due.filter(({ restore }) => restore === undefined)],
    },
    timeline: due.reduce(
      (timeline, repair) => extendTimeline(timeline, { type: 'RepairRequested', message: describe(repair) }),
      job?.timeline,
    ),
  };
}

/** What a checkpoint adds to the record. Consent to lose offsets lapses with the first, whether or not it was needed. */
export function settling(done: readonly RepairDone[], { repairs, timeline }: JobRecord): Partial<JobRecord> {
  if (!repairs?.pending.length) return {};
  const news = done.filter(({ id }) => repairs.pending.some((repair) => repair.id === id));
  const pending = repairs.pending.filter(({ id, skip }) => skip && !news.some((one) => one.id === id));
  return { repairs: { ...repairs, pending }, timeline: news.reduce(extendTimeline, timeline) };
}

/** Copies of savepoints are left out, since only a checkpoint's own path can be restored. */
export function repairStatusOf({ checkpoints, savepoint, repairs }: JobRecord, jobUrl: string): RepairStatus {
  const own = checkpoints.filter(({ key }) => key.startsWith(PATHS.checkpoints)).slice(-CHECKPOINTS_REPORTED);
  const stop =
    savepoint && !own.some(({ key }) => key === savepoint.key) ? [{ ...savepoint, id: savepoint.checkpointId }] : [];
  return {
    accepted: repairs?.accepted.slice(-2 * MOST_REPAIRS) ?? [],
    retained: [...stop, ...own].map(({ id, time, key }) => ({ id, time, path: `${jobUrl}/${key}` })),
  };
}
