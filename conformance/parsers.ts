import assert from 'node:assert/strict';
import { parseDuration, parseSize } from '../api/units.ts';

interface ParserCase {
  valid: { text: string; amount: number; unit: string }[];
  invalid: string[];
}

const NANOSECONDS = { ns: 1, us: 1e3, ms: 1e6, s: 1e9, min: 60e9, h: 3600e9, d: 86_400e9 };
const BYTES = { B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40 };

/** Gives the valid texts that are past 2^53 of Weir's own unit, which it must refuse rather than round. */
function runTable(
  { valid, invalid }: ParserCase,
  parse: (text: string) => number,
  units: Record<string, number>,
  ownUnit: bigint,
): string[] {
  for (const text of invalid) assert.throws(() => parse(text), RangeError, `"${text}" was accepted`);
  const tooLarge: string[] = [];
  for (const { text, amount, unit } of valid) {
    const exact = BigInt(amount) * BigInt(units[unit]!);
    if (exact / ownUnit > Number.MAX_SAFE_INTEGER) {
      assert.throws(() => parse(text), RangeError, `"${text}" was accepted, and cannot be exact`);
      tooLarge.push(`"${text}"`);
    } else {
      const expected = Number(exact / ownUnit) + Number(exact % ownUnit) / Number(ownUnit);
      assert.equal(parse(text), expected, `"${text}" gave ${parse(text)} and not ${expected}`);
    }
  }
  return tooLarge.length === 0 ? [] : [`differs: Flink accepts and Weir refuses, as past 2^53: ${tooLarge.join(', ')}`];
}

function alsoAccepted(parse: (text: string) => number, texts: string[]): string {
  return `differs: Weir also accepts ${texts.map((text) => `"${text}" (${parse(text)})`).join(', ')}`;
}

export function runDurationCase(table: ParserCase): string[] {
  return [
    ...runTable(table, parseDuration, NANOSECONDS, 1_000_000n),
    alsoAccepted(parseDuration, ['1.5s', '1h30m', '2hr']),
  ];
}

export function runSizeCase(table: ParserCase): string[] {
  return [...runTable(table, parseSize, BYTES, 1n), alsoAccepted(parseSize, ['1.5g', '256Mi', '1GiB'])];
}
