/** FLOAT and DOUBLE as Java spells them. A FLOAT is held as the number that `Math.fround` gives. */

const DOUBLE_BITS = 53;
const FLOAT_BITS = 24;

export function formatDouble(value: number): string {
  return largeWholeNumber(value, DOUBLE_BITS) ?? shortestSpelling(value);
}

export function formatFloat(value: number): string {
  return largeWholeNumber(value, FLOAT_BITS) ?? shortestSpelling(shortestFloat(value));
}

/** Java 17 spells these with more digits than it takes to tell them apart: 1.23456792E8 for the FLOAT 1.2345679E8. */
function largeWholeNumber(value: number, bits: number): string | undefined {
  const size = Math.abs(value);
  if (!(size >= 2 ** bits && size < 2 ** 63)) return undefined;
  const whole = BigInt(size);
  const spareBits = whole.toString(2).length - bits - 2;
  const unit = 10n ** BigInt(Math.max(Math.floor(spareBits * Math.log10(2)), 0));
  const digits = String(((whole + unit / 2n) / unit) * unit);
  return `${value < 0 ? '-' : ''}${digits[0]}.${digits.slice(1).replace(/0+$/, '') || 0}E${digits.length - 1}`;
}

function shortestSpelling(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e-3 && size < 1e7) return Number.isInteger(value) ? `${value}.0` : String(value);
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  if (!Number.isFinite(value)) return String(value);
  const shortest = value.toExponential();
  return (shortest.includes('.') ? shortest : value.toExponential(1)).replace(/e\+?/, 'E');
}

/** The number with the fewest digits that stands for the same FLOAT: 0.1 for 0.10000000149011612. */
function shortestFloat(value: number): number {
  if (value === 0 || !Number.isFinite(value)) return value;
  for (let digits = 2; ; digits++) {
    const candidate = roundHalfEven(value, digits);
    if (digits === 9 || Math.fround(candidate) === value) return candidate;
  }
}

function roundHalfEven(value: number, digits: number): number {
  const longer = value.toExponential(digits);
  const tiesDown = /[02468]5e/.test(longer) && Number(longer) === value;
  return Number(tiesDown ? longer.replace('5e', 'e') : value.toPrecision(digits));
}

const FLOAT_TEXT = /^[+-]?(?:NaN|Infinity|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?[dDfF]?)$/;

/** Undefined for text that is no number. */
export function parseDouble(text: string): number | undefined {
  return FLOAT_TEXT.test(text) ? Number.parseFloat(text) : undefined;
}
