/**
 * Tells state that grows without bound from state that is filling up. The first gains as many bytes for each record now
 * as it did earlier. The second gains ever fewer, as more records find their key there already.
 */
import type { JobFigures, Sample, StateFigures } from '../../api/diagnostics.ts';

const STRETCHES = 4;
/** Of the mean gain for each record, which every stretch must reach. Noise and saw teeth do not. */
const LEAST_OF_MEAN = 0.5;
/** Of the first half's gain for each record, which the second half must reach. */
const LEAST_KEPT_UP = 0.85;

export interface Growth {
  state: StateFigures;
  bytes: number;
  entries: number;
  records: number;
  ms: number;
}

/** The samples of the last `windowMs`, or none if the job has not been watched for that long. */
export function samplesWithin({ samples, time }: JobFigures, windowMs: number): Sample[] {
  const start = samples.findLastIndex((sample) => sample.time <= time - windowMs);
  return start < 0 ? [] : samples.slice(start);
}

/** Samples between which equally many records were read. None unless records came through most of the time. */
function marksOf(samples: Sample[]): Sample[] {
  const [first, last] = [samples[0], samples.at(-1)];
  if (first === undefined || last === undefined) return [];
  const stride = (last.recordsRead - first.recordsRead) / STRETCHES;
  const marks = Array.from({ length: STRETCHES }, (_, index) =>
    samples.find(({ recordsRead }) => recordsRead >= first.recordsRead + (index + 1) * stride),
  ).filter((mark) => mark !== undefined);
  const isSpread = new Set([first, ...marks]).size > STRETCHES;
  return isSpread && last.time - marks.at(-1)!.time <= (last.time - first.time) / 3 ? [first, ...marks] : [];
}

function steadyGrowth(state: StateFigures, marks: Sample[]): Growth | undefined {
  const sizes = marks.map(({ states }) => states[state.step]![state.name]!);
  const gain = (from: number, to: number): number =>
    (sizes[to]!.bytes - sizes[from]!.bytes) / (marks[to]!.recordsRead - marks[from]!.recordsRead);
  const mean = gain(0, STRETCHES);
  const isSteady = marks.slice(1).every((_, index) => gain(index, index + 1) >= mean * LEAST_OF_MEAN);
  const keepsUp = gain(STRETCHES / 2, STRETCHES) >= gain(0, STRETCHES / 2) * LEAST_KEPT_UP;
  if (!(mean > 0 && isSteady && keepsUp)) return undefined;
  return {
    state,
    bytes: sizes.at(-1)!.bytes - sizes[0]!.bytes,
    entries: sizes.at(-1)!.entries - sizes[0]!.entries,
    records: marks.at(-1)!.recordsRead - marks[0]!.recordsRead,
    ms: marks.at(-1)!.time - marks[0]!.time,
  };
}

/** The states that have grown steadily through the window though neither a TTL nor a timer will clear them, worst first. */
export function unboundedGrowth(figures: JobFigures, windowMs: number): Growth[] {
  const samples = samplesWithin(figures, windowMs).filter(({ states }) => Object.keys(states).length > 0);
  const marks = marksOf(samples);
  if (marks.length === 0) return [];
  const timed = figures.states
    .filter(({ kind, step, name }) => kind === 'timers' && samples.some(({ states }) => states[step]![name]!.entries))
    .map(({ step }) => step);
  return figures.states
    .filter(({ step, ttlMs }) => ttlMs === undefined && !timed.includes(step))
    .flatMap((state) => steadyGrowth(state, marks) ?? [])
    .sort((a, b) => b.bytes - a.bytes);
}
