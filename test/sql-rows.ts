/** Compares what a SQL job wrote with recorded rows. Numbers are compared by value, and never pass through a double. */
import assert from 'node:assert/strict';
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

type Value = null | boolean | string | Value[] | { [name: string]: Value };

/** 1.50, 1.5 and 15E-1 have one spelling. */
function canonicalNumber(text: string): string {
  const [, sign, whole, fraction = '', exponent = '0'] = /^(-?)(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i.exec(text)!;
  const padded = (whole + fraction).replace(/^0+/, '');
  const digits = padded.replace(/0+$/, '');
  return digits === '' ? '0' : `${sign}${digits}e${Number(exponent) + padded.length - digits.length - fraction.length}`;
}

/** Fields are sorted, and one that is null is as one that is missing. */
function parse(line: string): { [name: string]: Value } {
  return JSON.parse(line, (_key: string, value: unknown, context?: { source: string }) => {
    if (typeof value === 'number') return `#${canonicalNumber(context!.source)}`;
    if (typeof value === 'string') return `'${value}`;
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
    const fields = Object.entries(value).filter(([, field]) => field !== null);
    return Object.fromEntries(fields.sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

export function linesOf(text: string): string[] {
  return text.match(/.+/g) ?? [];
}

/** The lines that a filesystem sink has committed. */
export function committedLines(folder: string): string[] {
  const files = globSync('**/[!_]*', { cwd: folder, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.flatMap((file) => linesOf(readFileSync(join(file.parentPath, file.name), 'utf8')));
}

/** Throws unless the written rows, with Debezium's updates and deletes applied, are the expected ones. */
export function assertSameRows(written: string[], expected: string[]): void {
  const counts = new Map<string, number>();
  const count = (row: Value | undefined, change: number): void => {
    const key = JSON.stringify(row);
    if (row !== undefined) counts.set(key, (counts.get(key) ?? 0) + change);
  };
  for (const row of written.map(parse)) {
    const isChange = 'op' in row && ('before' in row || 'after' in row);
    count(isChange ? row.after : row, 1);
    if (isChange) count(row.before, -1);
  }
  for (const row of expected.map(parse)) count(row, -1);
  const wrong = [...counts].filter(([, excess]) => excess !== 0);
  const examples = wrong
    .slice(0, 6)
    .map(([row, excess]) => `${Math.abs(excess)} too ${excess > 0 ? 'many' : 'few'}: ${row}`);
  assert.ok(wrong.length === 0, [`${wrong.length} of ${expected.length} rows differ`, ...examples].join('\n'));
}
