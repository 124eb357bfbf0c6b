/** Decimals, each held as its value times 10^scale. Rounding is half away from zero, and an overflow gives null. */
import type { Exact } from '../types.ts';
import { absolute, divideRounding, exact, exactFromDigits, multiply } from './exact.ts';

export const MAX_PRECISION = 38;

const POWERS = Array.from({ length: 4 * MAX_PRECISION }, (_, exponent) => exact(10n ** BigInt(exponent)));

export function powerOfTen(exponent: number): Exact {
  return POWERS[exponent] ?? 10n ** BigInt(exponent);
}

export function rescale(value: Exact, from: number, to: number): Exact {
  if (from === to) return value;
  return to > from ? multiply(value, powerOfTen(to - from)) : divideRounding(value, powerOfTen(from - to));
}

/** Null when the value has more digits than `precision`. */
export function fitDecimal(value: Exact, precision: number): Exact | null {
  if (typeof value === 'number' && precision > 15) return value;
  return absolute(value) < powerOfTen(precision) ? value : null;
}

/** The quotient at `scale`. Like Flink, it rounds to 38 digits first. */
export function divideDecimal(a: Exact, aScale: number, b: Exact, bScale: number, scale: number): Exact {
  const shift = scale - aScale + bScale;
  const dividend = shift > 0 ? multiply(a, powerOfTen(shift)) : a;
  const divisor = shift < 0 ? multiply(b, powerOfTen(-shift)) : b;
  const quotient = divideRounding(dividend, divisor);
  if (typeof quotient === 'number') return quotient;
  const spare = MAX_PRECISION - String(absolute(quotient)).length;
  return spare <= 0 ? quotient : rescale(divideRounding(multiply(dividend, powerOfTen(spare)), divisor), spare, 0);
}

const DECIMAL_TEXT = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;

/** Undefined for text that is no number, and null for one that does not fit. */
export function parseDecimal(text: string, precision: number, scale: number): Exact | null | undefined {
  const match = DECIMAL_TEXT.exec(text);
  if (!match) return undefined;
  const fraction = match[3] ?? '';
  const digits = (match[2] + fraction).replace(/^0+/, '');
  if (digits === '') return 0;
  const kept = digits.length - fraction.length + Number(match[4] ?? 0) + scale;
  if (kept > precision) return null;
  if (kept < 0) return 0;
  // One digit beyond the scale decides the rounding.
  const oneMore = exactFromDigits(match[1] + digits.slice(0, kept + 1).padEnd(kept + 1, '0'));
  return fitDecimal(divideRounding(oneMore, 10), precision);
}

/** With exactly `scale` digits after the point, and no exponent. */
export function formatDecimal(value: Exact, scale: number): string {
  if (scale === 0) return String(value);
  const digits = String(absolute(value)).padStart(scale + 1, '0');
  return `${value < 0 ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

export function decimalToNumber(value: Exact, scale: number): number {
  const power = powerOfTen(scale);
  return typeof value === 'number' && typeof power === 'number' ? value / power : Number(`${value}e-${scale}`);
}

/** Goes by the number's shortest spelling. Undefined for NaN and the infinities, and null when it does not fit. */
export function decimalFromNumber(value: number, precision: number, scale: number): Exact | null | undefined {
  return parseDecimal(String(value), precision, scale);
}
