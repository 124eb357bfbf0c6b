import { TEXT_OF } from '../../../api/alerts.ts';
import type { Finding, JobFigures, NodeFigures } from '../../../api/diagnostics.ts';
import { downstreamOf } from '../graph-shape.ts';
import { sum } from '../live-figures.ts';

const { size, count, duration } = TEXT_OF;
const LEAST_STALL_MS = 10_000;
/** Further ahead than any clock is off. */
const FUTURE_MS = 600_000;

/** The source that holds this node's event time back, which may be one that reads nothing. */
function laggard({ graph }: JobFigures, stalled: NodeFigures): NodeFigures {
  return graph.nodes
    .filter(({ id, hasEventTime }) => hasEventTime && downstreamOf(graph.edges, [id]).has(stalled.id))
    .sort((a, b) => (a.watermark ?? Number.MIN_SAFE_INTEGER) - (b.watermark ?? Number.MIN_SAFE_INTEGER))[0]!;
}

function timeText(ms: number): string {
  return new Date(ms).toJSON() ?? String(ms);
}

/** It matters only where timers wait for the watermark, or records are dropped as late. */
export function stalledWatermark(figures: JobFigures): Finding[] {
  const timersOf = (id: string): number =>
    sum(figures.states.filter(({ step, kind }) => step === id && kind === 'timers').map(({ entries }) => entries));
  const stalled = figures.graph.nodes.find(
    ({ id, watermarkStalledMs = 0, lateRecords, stateBytes }) =>
      watermarkStalledMs >= LEAST_STALL_MS && (timersOf(id) > 0 || lateRecords || (lateRecords === 0 && stateBytes)),
  );
  if (stalled === undefined) return [];
  const source = laggard(figures, stalled);
  const { watermark } = stalled;
  const isAhead = watermark !== undefined && watermark > figures.time + FUTURE_MS;
  const split = source.slowestSplit === undefined ? '' : `, and within it the split ${source.slowestSplit}`;
  const checkTimes = `Check that the event time of source "${source.name}" is in epoch milliseconds and rises from record to record.`;
  return [
    {
      cause: 'StalledWatermark',
      step: source.id,
      summary: `The watermark of source "${source.name}" has stalled, so the windows and timers of "${stalled.name}" do not fire`,
      evidence: [
        `The watermark of "${stalled.name}" has ${watermark === undefined ? 'not begun' : `stood at ${timeText(watermark)}`} through ${duration(stalled.watermarkStalledMs!)} in which records arrived.`,
        `Furthest behind is source "${source.name}", which reads ${count(source.recordsPerSecond ?? 0)} records a second${split}.`,
        `${count(timersOf(stalled.id))} timers and ${size(stalled.stateBytes)} of state wait, and ${count(stalled.lateRecords ?? 0)} records have been late.`,
      ],
      fixes: isAhead
        ? [
            'A record from the future has pushed the watermark ahead of all others. Filter or clamp such times in the source, then restore a checkpoint or savepoint from before it.',
            checkTimes,
          ]
        : [
            `If a partition or a source has gone quiet, set idleAfter on source "${source.name}", so that the others move event time on.`,
            checkTimes,
          ],
      avoid: ['A TTL or more workers: the state is waiting, not leaking, and a TTL would drop results.'],
    },
  ];
}
