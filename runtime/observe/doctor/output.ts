/** Faults of what a job writes to: its checkpoint storage and its sinks. */
import { TEXT_OF } from '../../../api/alerts.ts';
import type { CheckpointFigures, Finding, JobFigures } from '../../../api/diagnostics.ts';
import { completedCheckpoints } from '../alert-measures.ts';

const { size, count, duration, share } = TEXT_OF;
const CHECKPOINTS_JUDGED = 5;
/** For the two small writes that record a checkpoint, which wait for nothing but storage. */
const SLOW_RECORD_MS = 500;
const SLOW_UPLOAD_MS = 5000;
const SLOW_BYTES_PER_MS = 2 ** 20 / 1000;
const HUNG_MS = 10_000;
const SLOW_SINK_SHARE = 0.7;
const SLOW_COMMIT_MS = 2000;

/** The median of the latest checkpoints, which one hiccup does not move. */
function typical(figures: JobFigures, measure: (checkpoint: Required<CheckpointFigures>) => number): number {
  const latest = completedCheckpoints(figures).slice(-CHECKPOINTS_JUDGED) as Required<CheckpointFigures>[];
  return latest.length < 2 ? 0 : latest.map(measure).sort((a, b) => a - b)[(latest.length - 1) >> 1]!;
}

function storageEvidence(figures: JobFigures): string[] {
  const recordMs = typical(figures, ({ phases }) => phases.recordMs);
  const uploadMs = typical(figures, ({ phases, sinkFlushMs }) => phases.prepareMs + phases.uploadMs - sinkFlushMs);
  const bytes = typical(figures, ({ uploadedBytes }) => uploadedBytes);
  const current = figures.checkpoints.history.find(({ stage }) => stage === 'upload' || stage === 'record');
  const usualMs = typical(figures, ({ durationMs }) => durationMs);
  const hasTimeToSpare = figures.workers.every(({ busy }) => busy < 0.8);
  return [
    recordMs >= SLOW_RECORD_MS && `The two small writes that record a checkpoint take ${duration(recordMs)}.`,
    uploadMs >= SLOW_UPLOAD_MS &&
      bytes / uploadMs < SLOW_BYTES_PER_MS &&
      hasTimeToSpare &&
      `Uploading ${size(bytes)} takes ${duration(uploadMs)}, while the workers have time to spare.`,
    current !== undefined &&
      current.durationMs >= Math.max(HUNG_MS, 10 * usualMs) &&
      `Checkpoint ${current.id} began ${duration(current.durationMs)} ago and still waits for storage.`,
  ].filter((line) => line !== false);
}

export function slowStorage(figures: JobFigures): Finding[] {
  const evidence = storageEvidence(figures);
  if (evidence.length === 0) return [];
  const last = completedCheckpoints(figures).at(-1);
  const context =
    last &&
    `The last checkpoint uploaded ${size(last.uploadedBytes!)} and took ${duration(last.durationMs)}, of which its barriers took ${duration(last.phases!.alignmentMs)}.`;
  return [
    {
      cause: 'SlowStorage',
      summary: 'Checkpoint storage answers slowly, which holds up checkpoints and the output that they commit',
      evidence: context ? [...evidence, context] : evidence,
      fixes: [
        "Check the storage's latency and throttling, and the way to it: its region, its endpoint and any proxy.",
        'Meanwhile raise spec.checkpoint.interval, and keep spec.checkpoint.timeout well above the time that checkpoints take.',
      ],
      avoid: ['More workers: each adds requests to the same storage.'],
    },
  ];
}

/** A commit writes to storage too, so slow storage explains a slow one. */
export function slowSinks(figures: JobFigures, isStorageSlow: boolean): Finding[] {
  const { nodes } = figures.graph;
  const sinks = nodes.filter(({ type }) => type === 'sink');
  const commitMs = typical(figures, ({ phases, sinkFlushMs }) => phases.commitMs + sinkFlushMs);
  const commitsSlowly = commitMs >= SLOW_COMMIT_MS && !isStorageSlow;
  const waitedFor = sinks.filter(({ busy }) => busy >= SLOW_SINK_SHARE).sort((a, b) => b.busy - a.busy);
  const suspects = waitedFor.length > 0 ? waitedFor.slice(0, 1) : commitsSlowly ? sinks : [];
  if (suspects.length === 0) return [];
  const names = suspects.map(({ name }) => `"${name}"`).join(' or ');
  const heldBack = nodes.filter(({ type, backPressured }) => type === 'source' && backPressured >= 0.5);
  return [
    {
      cause: 'SlowSink',
      step: suspects.length === 1 ? suspects[0]!.id : undefined,
      summary: `Sink ${names} is slow, and holds back all that comes before it`,
      evidence: [
        ...waitedFor.map(
          ({ name, busy, recordsPerSecond }) =>
            `The job waits for sink "${name}" ${share(busy)} of the time, and it takes ${count(recordsPerSecond!)} records a second.`,
        ),
        ...(commitsSlowly
          ? [`The sinks take ${duration(commitMs)} to flush and commit each checkpoint's output.`]
          : []),
        ...heldBack.map(
          ({ name, backPressured }) => `Source "${name}" is back-pressured ${share(backPressured)} of the time.`,
        ),
        `The busiest worker is busy ${share(Math.max(0, ...figures.workers.map(({ busy }) => busy)))} of the time.`,
      ],
      fixes: [
        `Find out why the system behind sink ${names} is slow: its load, quotas, partitions or indexes.`,
        'Write less to it, by filtering or aggregating first, or write in larger batches.',
      ],
      avoid: [
        'More workers, unless the target has room for more writers.',
        'Tuning checkpoints: barriers are late only because records queue before the sink.',
      ],
    },
  ];
}
