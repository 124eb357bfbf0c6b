import type { Expression } from '../../expression.ts';
import { SqlError } from '../../sql-error.ts';
import type { SqlType } from '../../types.ts';
import type { TimeZone } from '../../values/time-zone.ts';
import { cast } from '../cast.ts';
import { type Definitions, scalar, simple } from '../definition.ts';
import { isContainer, type Json, parseJson, writeJson, writeObject } from '../json/document.ts';
import { compileJsonPath, type JsonPath } from '../json/path.ts';
import { jsonWriterOf } from '../json/sql-values.ts';
import {
  anything,
  keyword,
  nullable,
  ofType,
  optional,
  type Parameter,
  prepared,
  repeated,
  text,
} from '../parameters.ts';
import { BOOLEAN, isNumeric, isText, orNull, STRING } from '../type-families.ts';
import { readerOf } from '../value-text.ts';

const path = prepared('JSON path', compileJsonPath);
const values = optional(repeated(nullable(anything)));
const onNull = keyword('NULL ON NULL', 'ABSENT ON NULL');
const returned = nullable(
  ofType('string, number or boolean type', (type) => isText(type) || isNumeric(type) || type.name === 'BOOLEAN'),
);
const valueBehaviour: Parameter = { label: 'NULL | ERROR | DEFAULT value', accept: (arg) => arg, takesNull: true };
const queryBehaviour = keyword('NULL', 'ERROR', 'EMPTY ARRAY', 'EMPTY OBJECT');

/** What each behaviour gives, but for ERROR. */
const BEHAVIOURS: Record<string, unknown> = {
  NULL: null,
  UNKNOWN: null,
  TRUE: true,
  FALSE: false,
  'EMPTY ARRAY': '[]',
  'EMPTY OBJECT': '{}',
};

function behave(behaviour: string, { text: source }: JsonPath): unknown {
  if (behaviour !== 'ERROR') return BEHAVIOURS[behaviour];
  throw new RangeError(`the JSON path '${source}' found no fitting value, and the query asks for an ERROR then`);
}

/** As in Flink, a JSON null counts as missing. */
function find(json: string, at: JsonPath): Json | undefined {
  const document = parseJson(json);
  return document === undefined ? undefined : (at.find(document) ?? undefined);
}

function scalarReader(type: SqlType, zone: TimeZone): (value: Json) => unknown {
  if (isText(type)) return (value) => (typeof value === 'string' ? value : writeJson(value));
  if (type.name === 'BOOLEAN') return (value) => (typeof value === 'boolean' ? value : undefined);
  const read = readerOf(type, zone)!;
  return (value) => read(writeJson(value));
}

/** The result of another JSON constructor is nested as it is, and not as a string. */
function memberWriter(arg: Expression): (value: unknown) => string {
  const isJson = arg.kind === 'call' && !arg.userDefined && ['JSON', 'JSON_OBJECT', 'JSON_ARRAY'].includes(arg.name);
  return isJson ? String : jsonWriterOf(arg.type);
}

function writable(args: Expression[]): SqlType {
  for (const arg of args) jsonWriterOf(arg.type);
  return STRING;
}

function quote(value: string): string {
  return JSON.stringify(value)
    .replaceAll('/', '\\/')
    .replace(/\P{ASCII}/gu, (character) =>
      character
        .split('')
        .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
        .join(''),
    );
}

export const JSON_FUNCTIONS: Definitions = {
  'IS JSON': simple(
    [nullable(text), keyword('VALUE', 'SCALAR', 'ARRAY', 'OBJECT')],
    BOOLEAN,
    (json: string | null, kind: string) => {
      const document = json === null ? undefined : parseJson(json);
      if (document === undefined) return false;
      return (
        kind === 'VALUE' || kind === (Array.isArray(document) ? 'ARRAY' : isContainer(document) ? 'OBJECT' : 'SCALAR')
      );
    },
  ),
  JSON_EXISTS: simple(
    [text, path, keyword('TRUE', 'FALSE', 'UNKNOWN', 'ERROR')],
    orNull(BOOLEAN),
    (json: string, at: JsonPath, onError: string) => find(json, at) !== undefined || (!at.lax && behave(onError, at)),
  ),
  JSON_VALUE: scalar({
    takes: [text, path, returned, valueBehaviour, valueBehaviour],
    align(args) {
      const type = isText(args[2]!.type) ? STRING : args[2]!.type;
      return args.map((arg, i) => (i < 2 || arg.kind === 'symbol' ? arg : cast(arg, type)));
    },
    gives: (args) => orNull(args[2]!.type),
    build({ args, type }, zone) {
      const read = scalarReader(type, zone);
      return (json: string, at: JsonPath, _: null, onEmpty: unknown, onError: unknown) => {
        const found = find(json, at);
        const isScalar = found !== undefined && !isContainer(found);
        const value = isScalar ? read(found) : undefined;
        if (value !== undefined) return value;
        const [behaviour, arg] = at.lax && !isScalar ? [onEmpty, args[3]!] : [onError, args[4]!];
        return arg.kind === 'symbol' ? behave(arg.name, at) : behaviour;
      };
    },
  }),
  JSON_QUERY: simple(
    [
      text,
      path,
      keyword('WITHOUT ARRAY', 'WITH CONDITIONAL ARRAY', 'WITH UNCONDITIONAL ARRAY'),
      queryBehaviour,
      queryBehaviour,
    ],
    orNull(STRING),
    (json: string, at: JsonPath, wrapper: string, onEmpty: string, onError: string) => {
      const found = find(json, at);
      const wraps =
        wrapper === 'WITH UNCONDITIONAL ARRAY' || (wrapper === 'WITH CONDITIONAL ARRAY' && !Array.isArray(found));
      const result = wraps && found !== undefined ? [found] : found;
      return isContainer(result) ? writeJson(result) : behave(at.lax ? onEmpty : onError, at);
    },
  ),
  JSON_OBJECT: scalar({
    takes: [onNull, values],
    gives(args) {
      if (args.every((arg, i) => i % 2 === 0 || isText(arg.type))) return writable(args);
      throw new SqlError("a key of JSON_OBJECT must be a string, as in JSON_OBJECT('id' VALUE id)");
    },
    build({ args }) {
      const writers = args.slice(1).map(memberWriter);
      return (rule: string, ...items: unknown[]) => {
        const members: [string, string][] = [];
        for (let i = 0; i < items.length; i += 2) {
          if (items[i] === null) throw new RangeError('a key of JSON_OBJECT is NULL');
          if (items[i + 1] !== null || rule === 'NULL ON NULL')
            members.push([items[i] as string, writers[i + 1]!(items[i + 1])]);
        }
        return writeObject(members);
      };
    },
  }),
  JSON_ARRAY: scalar({
    takes: [onNull, values],
    gives: writable,
    build({ args }) {
      const writers = args.slice(1).map(memberWriter);
      return (rule: string, ...items: unknown[]) =>
        `[${items.flatMap((item, i) => (item === null && rule === 'ABSENT ON NULL' ? [] : writers[i]!(item))).join()}]`;
    },
  }),
  JSON_STRING: scalar({ takes: [anything], gives: writable, build: ({ args: [arg] }) => memberWriter(arg!) }),
  JSON: simple([text], orNull(STRING), (json: string) => {
    const document = json.trim() === '' ? null : parseJson(json);
    if (document === undefined) throw new RangeError('the function JSON was given text that is not JSON');
    return document === null ? null : writeJson(document);
  }),
  JSON_QUOTE: simple([text], STRING, quote),
  JSON_UNQUOTE: simple([text], STRING, (json: string) => {
    const document = json.startsWith('"') && json.endsWith('"') ? parseJson(json) : undefined;
    return typeof document === 'string' ? document : json;
  }),
};
