import type { Sample } from '../../api/diagnostics.ts';

const LONGEST_AGE_MS = 7 * 86_400_000;
/** Between one age and twice that age, which makes about 500 in a week. */
const SAMPLES_PER_DOUBLING = 32;

/** Adds a sample and thins the older ones. Each grid is part of the finer ones, so what is kept stays evenly spread. */
export function withSample(samples: readonly Sample[], newest: Sample): Sample[] {
  const kept = samples.filter(({ time }, index) => {
    const age = newest.time - time;
    const spacing = 1000 * 2 ** Math.floor(Math.log2(age / 1000 / SAMPLES_PER_DOUBLING));
    const before = samples[index - 1];
    const sharesCell = spacing > 1000 && before && Math.floor(before.time / spacing) === Math.floor(time / spacing);
    return age <= LONGEST_AGE_MS && !sharesCell;
  });
  return [...kept, newest];
}
