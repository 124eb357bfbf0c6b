/**
 * Java's patterns for dates and times. Flink's functions use two dialects of them: that of DateTimeFormatter, and the
 * lenient one of SimpleDateFormat.
 */
import { SqlError } from '../../sql-error.ts';

export type Dialect = 'strict' | 'lenient';

/** A run of one letter, text that stands for itself, or a bracket around what may be left out. */
export type PatternPart = { letter: string; count: number } | { text: string } | { bracket: string };

export const STANDARD_PATTERN = 'yyyy-MM-dd HH:mm:ss';
export const MONTHS = 'January February March April May June July August September October November December'.split(
  ' ',
);
export const WEEKDAYS = 'Monday Tuesday Wednesday Thursday Friday Saturday Sunday'.split(' ');

const LETTERS = { strict: 'GyuYQMLwWFDdEeaHkKhmsSAnXxZ', lenient: 'GyYMLwWDdEuaHkKhmsSXZ' };

export function splitPattern(pattern: string, dialect: Dialect): PatternPart[] {
  const parts = [...pattern.matchAll(/([a-zA-Z])\1*|'((?:[^']|'')*)'|./gs)].map(
    ([text, letter, quoted]): PatternPart => {
      if (quoted !== undefined) return { text: quoted === '' ? "'" : quoted.replaceAll("''", "'") };
      if (text === "'") throw new SqlError(`the pattern '${pattern}' has a quote that is not closed`);
      if (!letter) return dialect === 'strict' && '[]'.includes(text) ? { bracket: text } : { text };
      if (LETTERS[dialect].includes(letter)) return { letter, count: text.length };
      const advice = `Put text in quotes, as in ''T'', or use one of ${[...LETTERS[dialect]].join(' ')}`;
      throw new SqlError(`the pattern '${pattern}' has the letter ${letter}, which is not supported. ${advice}`);
    },
  );
  let open = 0;
  for (const part of parts) {
    if ('bracket' in part) open += part.bracket === '[' ? 1 : -1;
    if (open < 0) throw new SqlError(`the pattern '${pattern}' has a ] without a [`);
  }
  return [...parts, ...Array.from({ length: open }, () => ({ bracket: ']' }))];
}

export function usesLetter(parts: PatternPart[], letters: string): boolean {
  return parts.some((part) => 'letter' in part && letters.includes(part.letter));
}

/** A month's or a weekday's name, as this many letters ask for it. */
export function nameAtLength(name: string, count: number, dialect: Dialect): string {
  if (count === 5 && dialect === 'strict') return name.slice(0, 1);
  return count >= 4 ? name : name.slice(0, 3);
}
