/** Which source record the work in hand stems from. Working that out costs time, so it is mostly unknown. */
import type { RecordPosition } from '../../api/repair.ts';

export const inHand = {
  /** A task sets it around the plain calls that handle one record, and the edges that those reach take it along. */
  origin: undefined as RecordPosition | undefined,
  /** Stays set when `releasing` throws, so that the task does not blame the record that it was handling. */
  isReleasing: false,
};

/** For a step that emits what it has held back, which may stem from any earlier record. */
export function releasing(emit: () => void): void {
  const { origin, isReleasing } = inHand;
  inHand.origin = undefined;
  inHand.isReleasing = true;
  emit();
  inHand.origin = origin;
  inHand.isReleasing = isReleasing;
}

export function emptyHand(): void {
  inHand.origin = undefined;
  inHand.isReleasing = false;
}
