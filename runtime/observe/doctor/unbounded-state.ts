import { TEXT_OF } from '../../../api/alerts.ts';
import type { Finding, JobFigures } from '../../../api/diagnostics.ts';
import { checkpointsBackToBack, completedCheckpoints } from '../alert-measures.ts';
import { type Growth, unboundedGrowth } from '../growth.ts';

const { size, count, duration } = TEXT_OF;
const SHORTEST_WINDOW_MS = 10_000;
const LONGEST_WINDOW_MS = 3_600_000;
const LEAST_GROWTH_BYTES = 8 * 1024;
const DAY_MS = 86_400_000;
/** How a regular join names the states of its sides. */
const JOIN_SIDE = /^(left|right) rows? of /;

function growthEvidence({ state, bytes, entries, records, ms }: Growth): string {
  const side = JOIN_SIDE.exec(state.name)?.[1];
  return (
    `${side ? `The ${side} side` : `State "${state.name}"`} has no TTL and holds ${size(state.bytes)}. It gained ` +
    `${size(bytes)} and ${count(entries)} entries from ${count(records)} records in ${duration(ms)} without ` +
    `levelling off, which makes ${size((bytes * DAY_MS) / ms)} a day.`
  );
}

function checkpointEvidence(figures: JobFigures): string[] {
  const last = completedCheckpoints(figures).at(-1);
  if (last === undefined) return [];
  const { intervalMs, strategy } = figures.job.checkpoint;
  return [
    `Checkpoints follow from it: the last (${strategy}) holds ${size(last.fullBytes!)}, uploaded ` +
      `${size(last.uploadedBytes!)} and took ${duration(last.durationMs)} against an interval of ${duration(intervalMs)}` +
      `${checkpointsBackToBack(figures) > 1 ? ', so they run back to back' : ''}.`,
  ];
}

function checkpointFix(figures: JobFigures): string {
  const { strategy } = figures.job.checkpoint;
  const upload =
    strategy === 'changelog'
      ? 'they upload only changes already'
      : `replace the ${strategy} strategy with the default, changelog, which uploads only changes`;
  return `Only then tune checkpoints: ${upload}; if they still outlast the interval, raise spec.checkpoint.interval or set spec.checkpoint.minPause.`;
}

const NO_MORE_WORKERS = 'More workers: they share out the same state, and it goes on growing.';

function joinAdvice(step: string, figures: JobFigures): Omit<Finding, 'evidence'> {
  return {
    cause: 'UnboundedJoin',
    summary: `The regular join "${step}" keeps every row of its inputs for ever, so its state grows without bound`,
    fixes: [
      'Change the join first. To enrich events from a table, use a temporal join (temporalJoin or latestJoin, or FOR SYSTEM_TIME AS OF in SQL) or a look-up, which keep no events. To match two streams, use an interval join.',
      checkpointFix(figures),
    ],
    avoid: [
      NO_MORE_WORKERS,
      'A TTL on the join as the cure: once a row of the table expires, later events find no partner, and an inner join drops them silently.',
    ],
  };
}

function leakAdvice({ state }: Growth, figures: JobFigures): Omit<Finding, 'evidence'> {
  return {
    cause: 'StateLeak',
    summary: `State "${state.name}" of step "${state.step}" leaks: it grows with every record, and no TTL or timer clears it`,
    fixes: [
      `Give the state a TTL, such as { ttl: '7d' } or table.exec.state.ttl in SQL, or clear it from a timer. If its keys are bounded and still loading, there is nothing to fix, and this finding goes once it levels off.`,
      checkpointFix(figures),
    ],
    avoid: [NO_MORE_WORKERS, 'A larger cache or volume: either only buys time.'],
  };
}

/** It goes by the later half of the run, by when small tables have filled. */
export function unboundedState(figures: JobFigures): Finding[] {
  const watchedMs = figures.time - (figures.samples[0]?.time ?? figures.time);
  const windowMs = Math.min(Math.max(watchedMs / 2, SHORTEST_WINDOW_MS), LONGEST_WINDOW_MS);
  const growths = unboundedGrowth(figures, windowMs).filter(({ bytes }) => bytes >= LEAST_GROWTH_BYTES);
  return [...Map.groupBy(growths, ({ state }) => state.step)].map(([step, own]) => ({
    ...(own.some(({ state }) => JOIN_SIDE.test(state.name)) ? joinAdvice(step, figures) : leakAdvice(own[0]!, figures)),
    step,
    evidence: [...own.map(growthEvidence), ...checkpointEvidence(figures)],
  }));
}
