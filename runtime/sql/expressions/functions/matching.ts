/** LIKE, SIMILAR TO and the functions that take a regular expression. */
import type { Expression } from '../../expression.ts';
import { SqlError } from '../../sql-error.ts';
import { characterCount } from '../../values/code-points.ts';
import { checkArguments, type Definition, type Definitions, simple } from '../definition.ts';
import { int, optional, prepared, text } from '../parameters.ts';
import { compileJavaRegex } from '../patterns/java-regex.ts';
import { compileLike, compileSimilar, type Matcher } from '../patterns/like.ts';
import { arrayOf, BOOLEAN, INT, orNull, STRING } from '../type-families.ts';

const regex = prepared('regular expression', compileJavaRegex);

function escapeOf(arg: Expression): string {
  if (arg.kind === 'literal' && typeof arg.value === 'string' && characterCount(arg.value) === 1) return arg.value;
  throw new SqlError("ESCAPE takes one character in quotes, as in ESCAPE '!'");
}

function matchesPattern(
  compile: (pattern: string, escapeCharacter: string | undefined) => Matcher | null,
  defaultEscape: (pattern: Expression) => string | undefined,
): Definition {
  const withEscape = ([, pattern, given]: Expression[]): Definition => {
    const escapeCharacter = given ? escapeOf(given) : defaultEscape(pattern!);
    const takes = [text, prepared('pattern', (source) => compile(source, escapeCharacter)), optional(text)];
    return simple(takes, BOOLEAN, (value: string, matches: Matcher) => matches(value));
  };
  return {
    resolve: (name, args, environment) =>
      withEscape(checkArguments(name, [text, text, optional(text)], args)).resolve(name, args, environment),
    emit: (call, code) => withEscape(call.args).emit(call, code),
  };
}

/** As in Flink, a backslash escapes, except in a literal pattern that has no underscore. */
function likeEscape(pattern: Expression): string | undefined {
  return pattern.kind === 'literal' && !String(pattern.value).includes('_') ? undefined : '\\';
}

function firstMatch(value: string, pattern: RegExp): RegExpExecArray | null {
  pattern.lastIndex = 0;
  return pattern.exec(value);
}

function allMatches(value: string, pattern: RegExp): RegExpExecArray[] {
  pattern.lastIndex = 0;
  return [...value.matchAll(pattern)];
}

function extract(value: string, pattern: RegExp, group = 0): string | null {
  return firstMatch(value, pattern)?.[group] ?? null;
}

function extractAll(value: string, pattern: RegExp, group = 1): (string | null)[] | null {
  const matches = allMatches(value, pattern);
  // With an empty alternative the pattern always matches, which tells how many groups it has.
  const groups = (matches[0] ?? new RegExp(`${pattern.source}|`, pattern.flags).exec('')!).length;
  return group < 0 || group >= groups ? null : matches.map((match) => match[group] ?? null);
}

/** As Java's String.split: groups are not kept, nor empty parts at the end. */
function split(value: string, separator: RegExp, limit = Number.POSITIVE_INFINITY): string[] {
  const parts: string[] = [];
  let from = 0;
  for (const { 0: found, index } of allMatches(value, separator).slice(0, limit - 1)) {
    if (index + found.length > 0) parts.push(value.slice(from, index));
    from = index + found.length;
  }
  parts.push(value.slice(from));
  while (limit === Number.POSITIVE_INFINITY && parts.at(-1) === '') parts.pop();
  return parts;
}

export const MATCHING: Definitions = {
  LIKE: matchesPattern(compileLike, likeEscape),
  'SIMILAR TO': matchesPattern(compileSimilar, () => undefined),
  REGEXP: simple([text, regex], BOOLEAN, (value: string, pattern: RegExp) => value.search(pattern) !== -1),
  REGEXP_EXTRACT: simple([text, regex, optional(int)], orNull(STRING), extract),
  REGEXP_SUBSTR: simple([text, regex], orNull(STRING), extract),
  REGEXP_EXTRACT_ALL: simple([text, regex, optional(int)], orNull(arrayOf(orNull(STRING))), extractAll),
  REGEXP_COUNT: simple([text, regex], INT, (value: string, pattern: RegExp) => value.match(pattern)?.length ?? 0),
  REGEXP_INSTR: simple([text, regex], INT, (value: string, pattern: RegExp) => value.search(pattern) + 1),
  // As in Flink, $1 in the replacement is plain text.
  REGEXP_REPLACE: simple([text, regex, text], STRING, (value: string, pattern: RegExp, replacement: string) =>
    value.replace(pattern, () => replacement),
  ),
  STR_TO_MAP: simple(
    [text, optional(regex), optional(regex)],
    { name: 'MAP', key: orNull(STRING), value: orNull(STRING), nullable: false },
    (value: string, betweenPairs = /,/g, withinPair = /=/g) =>
      new Map(
        split(value, betweenPairs)
          .map((pair) => split(pair, withinPair, 2))
          .map(([key, item]) => [key, item ?? null]),
      ),
  ),
};
