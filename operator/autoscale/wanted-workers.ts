import type { Status } from '../../api/status.ts';
import type { Version } from '../lifecycle/model.ts';
import { withinBounds } from './recommend.ts';

/** How many workers the spec's revision is to have. An edit of `spec.parallelism` overrides what was chosen before it. */
export function wantedWorkers({ autoscale: chosen }: Status, { autoscale, parallelism }: Version): number {
  if (!autoscale || autoscale.adviceOnly) return parallelism;
  return withinBounds(chosen?.specified === parallelism ? chosen.workers : parallelism, autoscale);
}
