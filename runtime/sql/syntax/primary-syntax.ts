/** Literals, names, CASE and calls. */
import type { Call, OrderItem, OverWindow, Term } from './ast.ts';
import { parseSpecialArguments, parseTimeUnit } from './call-syntax.ts';
import { parseTerm, parseValue } from './operator-syntax.ts';
import { parseQuery } from './query-syntax.ts';
import type { Reader } from './reader.ts';
import { call, nullTerm } from './terms.ts';

const NILADIC = ['CURRENT_TIMESTAMP', 'CURRENT_DATE', 'CURRENT_TIME', 'LOCALTIMESTAMP', 'LOCALTIME'];

export function parsePrimary(reader: Reader): Term {
  const { at, key } = reader.peek();
  const literal = parseLiteral(reader);
  if (literal) return literal;
  if (reader.accept('CASE')) return caseTerm(reader);
  if (reader.accept('EXISTS')) {
    return { kind: 'subquery', form: 'exists', values: [], query: reader.parenthesized(() => parseQuery(reader)), at };
  }
  if (reader.sees('(')) return reader.parenthesized(() => inParentheses(reader));
  if (reader.acceptAny('ARRAY [', 'MAP [')) {
    const args = reader.list(() => parseTerm(reader));
    reader.expect(']');
    return call(key, args, at);
  }
  if (reader.peek(1).key === '(' && (reader.seesName() || key === 'LEFT' || key === 'RIGHT')) return callTerm(reader);
  if (reader.acceptAny(...NILADIC)) return call(key, [], at);
  const parts = [reader.name('an expression').text];
  while (reader.accept('.')) {
    if (reader.accept('*')) return { kind: 'star', parts, at };
    parts.push(reader.peek().kind === 'word' ? reader.next().text : reader.name('a column').text);
  }
  return { kind: 'name', parts, at };
}

function parseLiteral(reader: Reader): Term | undefined {
  const { kind, key, at } = reader.peek();
  if (kind === 'number' || kind === 'string' || kind === 'binary') {
    return { kind: 'literal', type: kind, text: reader.next().text, at };
  }
  if (reader.acceptAny('TRUE', 'FALSE')) return { kind: 'literal', type: 'boolean', text: key, at };
  if (reader.accept('NULL')) return nullTerm(at);
  if (reader.peek(1).kind === 'string' && reader.acceptAny('DATE', 'TIME', 'TIMESTAMP')) {
    return { kind: 'literal', type: key.toLowerCase() as 'date', text: reader.next().text, at };
  }
  if (!reader.accept('INTERVAL')) return undefined;
  const isNegated = reader.acceptAny('-', '+') === '-';
  const { text } = reader.take(
    reader.peek().kind === 'number' ? 'number' : 'string',
    "an amount in quotes, as in INTERVAL '5' MINUTE",
  );
  const from = intervalUnit(reader);
  const interval: Term = {
    kind: 'interval',
    text,
    from,
    to: reader.accept('TO') ? intervalUnit(reader) : undefined,
    at,
  };
  return isNegated ? call('NEGATE', [interval], at) : interval;
}

/** The precision only limits the digits that may be written. */
function intervalUnit(reader: Reader): string {
  const unit = parseTimeUnit(reader);
  if (reader.sees('(')) reader.parenthesized(() => reader.list(() => reader.integer('a precision', 0, 9)));
  return unit;
}

function inParentheses(reader: Reader): Term {
  const { at } = reader;
  if (reader.sees('SELECT') || reader.sees('WITH')) {
    return { kind: 'subquery', form: 'scalar', values: [], query: parseQuery(reader), at };
  }
  const terms = reader.list(() => parseTerm(reader));
  return terms.length === 1 ? terms[0]! : call('ROW', terms, at);
}

function caseTerm(reader: Reader): Term {
  const { at } = reader;
  const subject = reader.sees('WHEN') ? undefined : parseTerm(reader);
  const args: Term[] = [];
  do {
    reader.expect('WHEN');
    const values = subject ? reader.list(() => parseTerm(reader)) : [parseTerm(reader)];
    args.push(subject ? call(values.length > 1 ? 'IN' : '=', [subject, ...values], values[0]!.at) : values[0]!);
    reader.expect('THEN');
    args.push(parseTerm(reader));
  } while (reader.sees('WHEN'));
  args.push(reader.accept('ELSE') ? parseTerm(reader) : nullTerm(at));
  reader.expect('END');
  return call('CASE', args, at);
}

function callTerm(reader: Reader): Call {
  const { text, at } = reader.next();
  const name = text.toUpperCase();
  const term = reader.parenthesized((): Call => {
    const special = parseSpecialArguments(reader, name);
    if (special) return call(name, special, at);
    if (reader.sees(')') || (name === 'COUNT' && reader.accept('*'))) return call(name, [], at);
    const distinct = reader.acceptAny('DISTINCT', 'ALL') === 'DISTINCT';
    const args = reader.list(() => parseTerm(reader));
    reader.refuse({ '=>': 'give the arguments in their order', 'ORDER BY': 'an aggregate takes rows as they arrive' });
    return { ...call(name, args, at), distinct, ignoreNulls: nullTreatment(reader) };
  });
  term.ignoreNulls ??= nullTreatment(reader);
  reader.refuse({ 'WITHIN GROUP': 'an aggregate takes rows as they arrive' });
  if (reader.accept('FILTER ( WHERE')) {
    term.filter = parseTerm(reader);
    reader.expect(')');
  }
  if (reader.accept('OVER')) term.over = reader.sees('(') ? parseOverWindow(reader) : reader.name('a window');
  return term;
}

function nullTreatment(reader: Reader): boolean | undefined {
  const treatment = reader.acceptAny('IGNORE NULLS', 'RESPECT NULLS');
  return treatment && treatment === 'IGNORE NULLS';
}

export function parseOverWindow(reader: Reader): OverWindow {
  const { at } = reader;
  return reader.parenthesized(() => {
    const partition = reader.accept('PARTITION BY') ? reader.list(() => parseTerm(reader)) : [];
    const order = parseOrder(reader);
    const unit = reader.acceptAny('ROWS', 'RANGE');
    if (unit === undefined) return { at, partition, order };
    const hasEnd = reader.accept('BETWEEN');
    const preceding = frameStart(reader);
    if (hasEnd && !reader.accept('AND CURRENT ROW')) reader.fail('a frame on a stream must end with AND CURRENT ROW');
    return { at, partition, order, frame: { unit: unit === 'ROWS' ? 'rows' : 'range', preceding } };
  });
}

function frameStart(reader: Reader): Term | undefined {
  const { at } = reader;
  if (reader.accept('CURRENT ROW')) return { kind: 'literal', type: 'number', text: '0', at };
  const preceding = reader.accept('UNBOUNDED') ? undefined : parseValue(reader);
  reader.expect('PRECEDING');
  return preceding;
}

/** As in Flink, NULL sorts below all values. */
export function parseOrder(reader: Reader): OrderItem[] {
  if (!reader.accept('ORDER BY')) return [];
  return reader.list(() => {
    const term = parseTerm(reader);
    const descending = reader.acceptAny('ASC', 'DESC') === 'DESC';
    const nulls = reader.acceptAny('NULLS FIRST', 'NULLS LAST');
    return { term, descending, nullsFirst: nulls ? nulls === 'NULLS FIRST' : !descending };
  });
}
