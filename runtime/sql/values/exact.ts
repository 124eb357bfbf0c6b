/** Arithmetic on whole numbers of any size. It stays in numbers until a result leaves the safe range. Never gives -0. */
import type { Exact } from '../types.ts';

const MAX_SAFE = Number.MAX_SAFE_INTEGER;
const MAX_SAFE_BIG = BigInt(MAX_SAFE);

export function exact(value: bigint): Exact {
  return value <= MAX_SAFE_BIG && value >= -MAX_SAFE_BIG ? Number(value) : value;
}

/** Takes a finite number without a fraction. */
export function exactFromNumber(value: number): Exact {
  return Math.abs(value) <= MAX_SAFE ? value + 0 : BigInt(value);
}

/** Takes digits with an optional sign. */
export function exactFromDigits(digits: string): Exact {
  return digits.length < 16 ? Number(digits) + 0 : exact(BigInt(digits));
}

export function add(a: Exact, b: Exact): Exact {
  if (typeof a === 'number' && typeof b === 'number') {
    const sum = a + b;
    if (Math.abs(sum) <= MAX_SAFE) return sum;
  }
  return exact(BigInt(a) + BigInt(b));
}

export function subtract(a: Exact, b: Exact): Exact {
  if (typeof a === 'number' && typeof b === 'number') {
    const difference = a - b;
    if (Math.abs(difference) <= MAX_SAFE) return difference;
  }
  return exact(BigInt(a) - BigInt(b));
}

export function multiply(a: Exact, b: Exact): Exact {
  if (typeof a === 'number' && typeof b === 'number') {
    const product = a * b;
    if (Math.abs(product) <= MAX_SAFE) return product + 0;
  }
  return exact(BigInt(a) * BigInt(b));
}

export function negate(a: Exact): Exact {
  return typeof a === 'number' ? 0 - a : -a;
}

export function absolute(a: Exact): Exact {
  return a < 0 ? -a : a;
}

export function divisionByZero(): never {
  throw new RangeError('division by zero. Divide by NULLIF(divisor, 0) to get NULL instead');
}

/** Truncates towards zero. */
export function divide(a: Exact, b: Exact): Exact {
  if (b === 0) divisionByZero();
  // A quotient of safe integers is never near enough to a whole number to be rounded onto it.
  if (typeof a === 'number' && typeof b === 'number') return Math.trunc(a / b) + 0;
  return exact(BigInt(a) / BigInt(b));
}

/** Has the sign of `a`. */
export function remainder(a: Exact, b: Exact): Exact {
  if (b === 0) divisionByZero();
  if (typeof a === 'number' && typeof b === 'number') return (a % b) + 0;
  return exact(BigInt(a) % BigInt(b));
}

/** Rounds halves away from zero. */
export function divideRounding(a: Exact, b: Exact): Exact {
  const quotient = divide(a, b);
  if (multiply(absolute(remainder(a, b)), 2) < absolute(b)) return quotient;
  return add(quotient, a < 0 === b < 0 ? 1 : -1);
}

/** Rounds down. Takes a positive divisor. */
export function divideFloor(a: Exact, b: Exact): Exact {
  const quotient = divide(a, b);
  return remainder(a, b) < 0 ? subtract(quotient, 1) : quotient;
}

/** Overflows as a BIGINT does. */
export function wrapLong(value: Exact): Exact {
  return typeof value === 'number' ? value : exact(BigInt.asIntN(64, value));
}

/** Overflows as an integer of 8, 16 or 32 bits does. */
export function wrapInt(value: Exact, bits: number): number {
  if (typeof value === 'bigint') return Number(BigInt.asIntN(bits, value));
  return (value << (32 - bits)) >> (32 - bits);
}

/** Overflows as an integer of any of SQL's widths does. */
export function wrapInteger(value: Exact, bits: number): Exact {
  return bits === 64 ? wrapLong(value) : wrapInt(value, bits);
}
