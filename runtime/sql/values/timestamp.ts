/** Timestamps are held as milliseconds up to precision 3 and as nanoseconds above it. These hide the difference. */
import type { Exact } from '../types.ts';
import { add, divideFloor, multiply, remainder } from './exact.ts';

export const NANOS_PER_MILLI = 1_000_000;

/** Epoch milliseconds, rounded down. */
export function millisOf(value: Exact, precision: number): number {
  return Number(precision <= 3 ? value : divideFloor(value, NANOS_PER_MILLI));
}

/** The nanoseconds that `millisOf` leaves out. */
export function nanosOfMilli(value: Exact, precision: number): number {
  if (precision <= 3) return 0;
  const nanos = Number(remainder(value, NANOS_PER_MILLI));
  return nanos < 0 ? nanos + NANOS_PER_MILLI : nanos;
}

/** The held value. Digits beyond the precision are dropped. */
export function timestampOf(millis: number, nanos: number, precision: number): Exact {
  if (precision === 3) return millis;
  if (precision < 3) return Math.floor(millis / 10 ** (3 - precision)) * 10 ** (3 - precision);
  return add(multiply(millis, NANOS_PER_MILLI), nanos - (nanos % 10 ** (9 - precision)));
}

/** Changes the milliseconds and keeps the nanoseconds. */
export function mapMillis(value: Exact, precision: number, change: (millis: number) => number): Exact {
  if (precision <= 3) return change(value as number);
  return add(multiply(change(millisOf(value, precision)), NANOS_PER_MILLI), nanosOfMilli(value, precision));
}
