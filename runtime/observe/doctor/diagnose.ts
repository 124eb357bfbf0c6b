import type { Finding, JobFigures } from '../../../api/diagnostics.ts';
import { failing } from './failing.ts';
import { cacheTooSmall, hotKeys, slowStep } from './load.ts';
import { slowSinks, slowStorage } from './output.ts';
import { stalledWatermark } from './stalled-watermark.ts';
import { unboundedState } from './unbounded-state.ts';

/** Rates and shares mean little before the job has run this long. */
const SETTLING_MS = 8000;

/**
 * What is wrong with a job, the root cause first. A fault that another one explains is left out: state that grows
 * without bound outgrows any cache, and slow storage holds up a sink that writes to it.
 */
export function diagnose(figures: JobFigures): Finding[] {
  const { job, time } = figures;
  const storage = slowStorage(figures);
  if (job.phase !== 'Running' || time - job.runningSince! < SETTLING_MS) return [...failing(figures), ...storage];
  const growth = unboundedState(figures);
  const causes = [
    ...failing(figures),
    ...growth,
    ...stalledWatermark(figures),
    ...storage,
    ...slowSinks(figures, storage.length > 0),
    ...hotKeys(figures),
    ...(growth.length > 0 ? [] : cacheTooSmall(figures)),
  ];
  return causes.length > 0 ? causes : slowStep(figures);
}
