/** JSON paths: members, indexes, slices, wildcards, descent with `..`, and filters of one comparison. */
import { SqlError } from '../../sql-error.ts';
import { isContainer, type Json, JsonNumber } from './document.ts';

export interface JsonPath {
  text: string;
  /** In lax mode, what is missing is empty. In strict mode, the default, it is an error. */
  lax: boolean;
  /** A path that can match several values gives an array of them. Undefined when a path to one value finds none. */
  find(document: Json): Json | undefined;
}

interface Step {
  select(value: Json): Json[];
  many: boolean;
}

const QUOTED = String.raw`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`;
const STEP = new RegExp(
  String.raw`(?<descent>\.(?=\.))|\.?\[\s*(?:(?<key>${QUOTED})|\?\((?<filter>(?:${QUOTED}|[^'")])*)\)|(?<subscript>[^\]]*?))\s*\]|\.(?<name>[^.[\s()]+)`,
  'gy',
);
const FILTER = new RegExp(
  String.raw`^\s*@([^\s=!<>&|]*)\s*(?:([=!]=|[<>]=?)\s*(${QUOTED}|-?\d+(?:\.\d+)?|true|false|null)\s*)?$`,
);

export function compileJsonPath(text: string): JsonPath {
  const [, mode, path] = /^\s*(?:(lax|strict)\s+)?(.*?)\s*$/is.exec(text)!;
  const steps = parseSteps(path!.startsWith('$') ? path!.slice(1) : `.${path}`);
  if (!steps) {
    const advice = "Write one such as $.a.b[0], $['a b'], $.a[*], $.a[1:3], $..b or $.a[?(@.b > 1)]";
    throw new SqlError(`the JSON path '${text}' is invalid or not supported. ${advice}`);
  }
  const many = steps.some((step) => step.many);
  const find = (document: Json): Json | undefined => (many ? follow(steps, document) : follow(steps, document)[0]);
  return { text, lax: mode?.toLowerCase() === 'lax', find };
}

function follow(steps: Step[], start: Json): Json[] {
  let found = [start];
  for (const { select } of steps) found = found.length === 1 ? select(found[0]!) : found.flatMap(select);
  return found;
}

function parseSteps(path: string): Step[] | undefined {
  const matches = [...path.matchAll(STEP)];
  const steps = matches.map((match) => stepOf(match.groups!));
  const whole = matches.map(([matched]) => matched).join('') === path;
  return whole && steps.every((step) => step !== undefined) ? steps : undefined;
}

function stepOf({ descent, key, filter, subscript = '', name }: Record<string, string | undefined>): Step | undefined {
  if (descent) return { select: selfAndBelow, many: true };
  if (name === '*' || subscript === '*') return { select: childrenOf, many: true };
  if (filter !== undefined) return filterStep(filter);
  const member = key === undefined ? name : unquoted(key);
  if (member !== undefined) {
    const select = (value: Json): Json[] =>
      isContainer(value) && !Array.isArray(value) && Object.hasOwn(value, member) ? [value[member]!] : [];
    return { select, many: false };
  }
  const range = /^(-?\d+)?\s*:\s*(-?\d+)?$/.exec(subscript);
  if (range) return onArray((items) => items.slice(Number(range[1] ?? 0), Number(range[2] ?? items.length)), true);
  if (!/^-?\d+(?:\s*,\s*-?\d+)*$/.test(subscript)) return undefined;
  const indexes = subscript.split(',').map(Number);
  return onArray(
    (items) => indexes.map((index) => items.at(index)).filter((item) => item !== undefined),
    indexes.length > 1,
  );
}

function onArray(select: (items: Json[]) => Json[], many: boolean): Step {
  return { select: (value) => (Array.isArray(value) ? select(value) : []), many };
}

const COMPARISONS: Record<string, (a: never, b: never) => boolean> = {
  '==': (a, b) => a === b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};

function filterStep(filter: string): Step | undefined {
  const [, path, operator, operand = 'null'] = FILTER.exec(filter) ?? [];
  const steps = path === undefined ? undefined : parseSteps(path);
  if (!steps) return undefined;
  const wanted: unknown = /^['"]/.test(operand) ? unquoted(operand) : JSON.parse(operand);
  const passes = (item: Json): boolean => {
    const [found] = follow(steps, item);
    const value = found instanceof JsonNumber ? Number(found.text) : found;
    if (operator === undefined) return value !== undefined;
    if (operator === '!=') return value !== wanted;
    return typeof value === typeof wanted && COMPARISONS[operator]!(value as never, wanted as never);
  };
  return { select: (value) => (Array.isArray(value) ? value : [value]).filter(passes), many: true };
}

function unquoted(text: string): string {
  return text.slice(1, -1).replace(/\\(.)/g, '$1');
}

function childrenOf(value: Json): Json[] {
  return isContainer(value) ? Object.values(value) : [];
}

function selfAndBelow(value: Json): Json[] {
  return [value, ...childrenOf(value).flatMap(selfAndBelow)];
}
