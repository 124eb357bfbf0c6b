import type { Signal } from './batch.ts';

/** What one input has said of its progress. */
export interface InputProgress {
  watermark: number;
  idle: boolean;
  ended: boolean;
}

export function applySignal(input: InputProgress, signal: Signal, time: number): void {
  if (signal === 'watermark') input.watermark = Math.max(input.watermark, time);
  else if (signal === 'end') input.ended = true;
  else if (signal !== 'loaded') input.idle = signal === 'idle';
}

export function isActive(input: InputProgress): boolean {
  return !input.idle && !input.ended;
}

/** The least watermark of the active inputs or, when none is active, the greatest of all. */
export function combinedWatermark(inputs: readonly InputProgress[]): number {
  let least = Number.POSITIVE_INFINITY;
  let greatest = Number.NEGATIVE_INFINITY;
  for (const input of inputs) {
    if (isActive(input) && input.watermark < least) least = input.watermark;
    if (input.watermark > greatest) greatest = input.watermark;
  }
  return least === Number.POSITIVE_INFINITY ? greatest : least;
}
