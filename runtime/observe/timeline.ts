/** The story of a job, which rides along in its ledger records. */
import type { TimelineEntry } from '../../api/diagnostics.ts';
import type { JobRecord } from '../checkpoint/ledger.ts';

const MOST_KEPT = 60;
/** A restart loop writes these without end, and must not push out the upgrade that began it. */
const ROUTINE = ['Restarted', 'Restored'];
const MOST_ROUTINE = 40;
const LONGEST_MESSAGE = 300;

type Happening = Omit<TimelineEntry, 'time'>;

/** The timeline with one more entry, for the next record. */
export function extendTimeline(timeline: TimelineEntry[] = [], { type, message }: Happening): TimelineEntry[] {
  const extended = [...timeline, { time: Date.now(), type, message: message.slice(0, LONGEST_MESSAGE) }];
  const surplus = extended.filter((entry) => ROUTINE.includes(entry.type)).slice(0, -MOST_ROUTINE);
  return extended.filter((entry) => !surplus.includes(entry)).slice(-MOST_KEPT);
}

function claimOf(before: JobRecord | undefined, job: JobRecord): Happening {
  const { revision, parallelism } = job.launch!;
  const checkpoint = job.checkpoints.at(-1);
  const from = checkpoint ? `from checkpoint ${checkpoint.id}` : 'with no state';
  const runs = `Revision ${revision} on ${parallelism} worker${parallelism === 1 ? '' : 's'}`;
  if (before?.launch === undefined) return { type: 'Started', message: `${runs}, ${from}` };
  if (job.takeOvers === before.takeOvers) return { type: 'Restored', message: `Epoch ${job.epoch} starts ${from}` };
  if (job.rewinds.length > before.rewinds.length)
    return { type: 'Rewound', message: `${runs}, from a savepoint or a reset` };
  if (parallelism !== before.launch.parallelism && job.code === before.code)
    return { type: 'Rescaled', message: `From ${before.launch.parallelism} to ${parallelism} workers, ${from}` };
  if (revision === before.launch.revision) return { type: 'Redeployed', message: `${runs}, ${from}` };
  return { type: 'Upgraded', message: `${runs} replaces ${before.launch.revision}, ${from}` };
}

function endOf({ status, cause, checkpoints }: JobRecord): Happening {
  if (status === 'failed') return { type: 'Failed', message: cause ?? 'The restart strategy gave up' };
  if (status === 'finished') return { type: 'Finished', message: 'The input has ended and all output is committed' };
  return { type: 'Stopped', message: checkpoints.length ? `At checkpoint ${checkpoints.at(-1)!.id}` : 'With no state' };
}

/** The record, with what it changes added to its timeline. */
export function withStory(
  event: 'epoch' | 'restart' | 'end',
  before: JobRecord | undefined,
  job: JobRecord,
): JobRecord {
  const restart = { type: 'Restarted', message: job.cause ?? 'After a failure' };
  const happening = event === 'epoch' ? claimOf(before, job) : event === 'end' ? endOf(job) : restart;
  return { ...job, timeline: extendTimeline(job.timeline, happening) };
}
