import { crc32 } from 'node:zlib';

const LAST_DIGITS = /^(.*?)(\d{1,2})(\D*)$/s;
const LAST_LETTER = /^(.*?)([^./])((?:\.[^./]*)*)$/s;

/**
 * The worker that reads a file. It depends on the name alone, so workers that list the folder at different moments
 * agree. A hash would share a few files badly, so names that count (`part-8`, `part-9`, or `a`, `b`) go round the
 * workers in turn, and the rest of the name only picks where the round starts.
 */
export function ownerOf(name: string, parallelism: number): number {
  const digits = LAST_DIGITS.exec(name);
  const [, before = name, counter = '', after = ''] = digits ?? LAST_LETTER.exec(name) ?? [];
  const turn = digits ? Number(counter) : (counter.codePointAt(0) ?? 0);
  return (crc32(before + after) + turn) % parallelism;
}
