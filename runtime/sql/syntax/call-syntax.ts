/** The functions whose arguments are more than a list. Their keywords become symbols. */
import type { Term } from './ast.ts';
import { parseTerm, parseValue } from './operator-syntax.ts';
import type { Reader } from './reader.ts';
import { call, nullTerm, symbol } from './terms.ts';
import { parseType } from './type-syntax.ts';

const UNITS = new Set(
  `MILLENNIUM CENTURY DECADE YEAR QUARTER MONTH WEEK DAY HOUR MINUTE SECOND MILLISECOND MICROSECOND NANOSECOND EPOCH DOW
  DOY ISODOW ISOYEAR`.split(/\s+/),
);

export function parseTimeUnit(reader: Reader): string {
  const unit = reader.peek().key.replace(/^SQL_TSI_|S$/g, '');
  if (!UNITS.has(unit)) reader.expected('a unit of time, such as SECOND, MINUTE, HOUR or DAY');
  reader.next();
  return unit;
}

function unit(reader: Reader): Term {
  const { at } = reader;
  return symbol(parseTimeUnit(reader), at);
}

function after(reader: Reader, ...keywords: string[]): Term {
  reader.expect(...keywords);
  return parseTerm(reader);
}

function optional(reader: Reader, ...keywords: string[]): Term[] {
  return reader.acceptAny(...keywords) ? [parseTerm(reader)] : [];
}

function type(reader: Reader): Term {
  return { kind: 'type', at: reader.at, type: parseType(reader) };
}

function cast(reader: Reader): Term[] {
  const value = parseTerm(reader);
  reader.expect('AS');
  return [value, type(reader)];
}

function rounding(reader: Reader): Term[] {
  return [parseTerm(reader), ...(reader.accept('TO') ? [unit(reader)] : [])];
}

function unitAndTwo(reader: Reader): Term[] {
  return [unit(reader), after(reader, ','), after(reader, ',')];
}

function trim(reader: Reader): Term[] {
  const { at } = reader;
  const side = symbol(reader.acceptAny('BOTH', 'LEADING', 'TRAILING') ?? 'BOTH', at);
  const space: Term = { kind: 'literal', type: 'string', text: ' ', at };
  const first = reader.sees('FROM') ? space : parseTerm(reader);
  return reader.accept('FROM') ? [side, first, parseTerm(reader)] : [side, space, first];
}

function withNullRule(reader: Reader, fallback: string, item: () => Term[]): Term[] {
  const { at } = reader;
  const rules = ['NULL ON NULL', 'ABSENT ON NULL'];
  const isEmpty = [')', ...rules].some((keys) => reader.sees(keys));
  const args = isEmpty ? [] : reader.list(item).flat();
  return [symbol(reader.acceptAny(...rules) ?? fallback, at), ...args];
}

function jsonMember(reader: Reader): Term[] {
  if (!['VALUE', ','].includes(reader.peek(1).key)) reader.accept('KEY');
  return [parseTerm(reader), after(reader, 'VALUE', ',')];
}

/** `... ON EMPTY` and `... ON ERROR`, in this order. Both default to NULL. */
function behaviours(reader: Reader, behaviour: () => Term | undefined): Term[] {
  const chosen = { EMPTY: symbol('NULL', reader.at), ERROR: symbol('NULL', reader.at) };
  for (let term = behaviour(); term !== undefined; term = behaviour()) {
    reader.expect('ON');
    chosen[reader.expect('EMPTY', 'ERROR')] = term;
  }
  return [chosen.EMPTY, chosen.ERROR];
}

function keyword(reader: Reader, ...choices: string[]): Term | undefined {
  const { at } = reader;
  const name = reader.acceptAny(...choices);
  return name === undefined ? undefined : symbol(name, at);
}

function jsonValue(reader: Reader): Term[] {
  const { at } = reader;
  const args = [parseTerm(reader), after(reader, ',')];
  const returns: Term = reader.accept('RETURNING')
    ? type(reader)
    : { kind: 'type', at, type: { name: 'VARCHAR', length: 2000, nullable: true } };
  const behaviour = (): Term | undefined => optional(reader, 'DEFAULT')[0] ?? keyword(reader, 'NULL', 'ERROR');
  return [...args, call('CAST', [nullTerm(at), returns], at), ...behaviours(reader, behaviour)];
}

function jsonQuery(reader: Reader): Term[] {
  const { at } = reader;
  const args = [parseTerm(reader), after(reader, ',')];
  reader.refuse({ RETURNING: 'JSON_QUERY gives a string' });
  const wrapper = reader.acceptAny('WITHOUT', 'WITH CONDITIONAL', 'WITH UNCONDITIONAL', 'WITH');
  if (wrapper) reader.expect('ARRAY WRAPPER', 'WRAPPER');
  const behaviour = (): Term | undefined => keyword(reader, 'NULL', 'ERROR', 'EMPTY ARRAY', 'EMPTY OBJECT');
  const name = wrapper === 'WITH' ? 'WITH UNCONDITIONAL' : (wrapper ?? 'WITHOUT');
  return [...args, symbol(`${name} ARRAY`, at), ...behaviours(reader, behaviour)];
}

function jsonExists(reader: Reader): Term[] {
  const args = [parseTerm(reader), after(reader, ',')];
  const onError = keyword(reader, 'TRUE', 'FALSE', 'UNKNOWN', 'ERROR');
  if (onError) reader.expect('ON ERROR');
  return [...args, onError ?? symbol('FALSE', reader.at)];
}

const SPECIAL = new Map<string, (reader: Reader) => Term[]>([
  ['CAST', cast],
  ['TRY_CAST', cast],
  ['EXTRACT', (reader) => [unit(reader), after(reader, 'FROM')]],
  ['FLOOR', rounding],
  ['CEIL', rounding],
  ['CEILING', rounding],
  ['TIMESTAMPADD', unitAndTwo],
  ['TIMESTAMPDIFF', unitAndTwo],
  ['TRIM', trim],
  ['SUBSTRING', (reader) => [parseTerm(reader), after(reader, 'FROM', ','), ...optional(reader, 'FOR', ',')]],
  ['POSITION', (reader) => [reader.nested(() => parseValue(reader)), after(reader, 'IN'), ...optional(reader, 'FROM')]],
  [
    'OVERLAY',
    (reader) => [parseTerm(reader), after(reader, 'PLACING'), after(reader, 'FROM'), ...optional(reader, 'FOR')],
  ],
  ['JSON_OBJECT', (reader) => withNullRule(reader, 'NULL ON NULL', () => jsonMember(reader))],
  ['JSON_OBJECTAGG', (reader) => withNullRule(reader, 'NULL ON NULL', () => jsonMember(reader))],
  ['JSON_ARRAY', (reader) => withNullRule(reader, 'ABSENT ON NULL', () => [parseTerm(reader)])],
  ['JSON_ARRAYAGG', (reader) => withNullRule(reader, 'ABSENT ON NULL', () => [parseTerm(reader)])],
  ['JSON_VALUE', jsonValue],
  ['JSON_QUERY', jsonQuery],
  ['JSON_EXISTS', jsonExists],
]);

/** Reads what is between the call's parentheses, unless the function takes a plain list. */
export function parseSpecialArguments(reader: Reader, name: string): Term[] | undefined {
  return SPECIAL.get(name)?.(reader);
}
