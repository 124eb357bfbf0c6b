/** FLOAT and DOUBLE as Java spells them. A FLOAT is held as the number that `Math.fround` gives. */

export function formatDouble(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e-3 && size < 1e7) return Number.isInteger(value) ? `${value}.0` : String(value);
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  if (!Number.isFinite(value)) return String(value);
  const shortest = value.toExponential();
  return (shortest.includes('.') ? shortest : value.toExponential(1)).replace(/e\+?/, 'E');
}

export function formatFloat(value: number): string {
  return formatDouble(shortestFloat(value));
}

/** The number with the fewest digits that stands for the same FLOAT: 0.1 for 0.10000000149011612. */
export function shortestFloat(value: number): number {
  if (value === 0 || !Number.isFinite(value)) return value;
  for (let digits = 2; ; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (digits === 9 || Math.fround(candidate) === value) return candidate;
  }
}

const FLOAT_TEXT = /^[+-]?(?:NaN|Infinity|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?[dDfF]?)$/;

/** Undefined for text that is no number. */
export function parseDouble(text: string): number | undefined {
  return FLOAT_TEXT.test(text) ? Number.parseFloat(text) : undefined;
}
