/** Operators, from the weakest to the strongest. */
import type { Term } from './ast.ts';
import { parsePrimary } from './primary-syntax.ts';
import { parseQuery } from './query-syntax.ts';
import type { Reader } from './reader.ts';
import { call, symbol } from './terms.ts';

export function parseTerm(reader: Reader): Term {
  return reader.nested(() => chain(reader, 'OR', () => chain(reader, 'AND', () => negation(reader))));
}

/** Generated SQL has long runs of AND or OR, so they become a balanced tree. The order of the operands stays. */
function chain(reader: Reader, operator: string, operand: () => Term): Term {
  const operands = [operand()];
  while (reader.accept(operator)) operands.push(operand());
  return balanced(operator, operands);
}

function balanced(operator: string, terms: Term[]): Term {
  if (terms.length === 1) return terms[0]!;
  const middle = Math.ceil(terms.length / 2);
  const halves = [terms.slice(0, middle), terms.slice(middle)].map((half) => balanced(operator, half));
  return call(operator, halves, terms[0]!.at);
}

function negation(reader: Reader): Term {
  const { at } = reader;
  return reader.accept('NOT') ? call('NOT', [reader.nested(() => negation(reader))], at) : predicate(reader);
}

function predicate(reader: Reader): Term {
  let term = parseValue(reader);
  for (;;) {
    const { at } = reader;
    const comparison = reader.acceptAny('=', '<>', '!=', '<=', '>=', '<', '>');
    if (comparison) {
      if (reader.sees('=')) reader.fail('write = to compare', at);
      reader.refuse(Object.fromEntries(['ALL', 'ANY (', 'SOME ('].map((keys) => [keys, 'use IN, or join MIN or MAX'])));
      term = call(comparison === '!=' ? '<>' : comparison, [term, parseValue(reader)], at);
      continue;
    }
    const isTest = reader.accept('IS');
    const isNegated =
      (isTest || ['IN', 'BETWEEN', 'LIKE', 'SIMILAR'].includes(reader.peek(1).key)) && reader.accept('NOT');
    const tested = isTest ? test(reader, term) : membership(reader, term);
    if (tested === undefined) return term;
    term = isNegated ? call('NOT', [tested], at) : tested;
  }
}

function test(reader: Reader, term: Term): Term {
  const { at } = reader;
  const what = reader.expect('NULL', 'TRUE', 'FALSE', 'UNKNOWN', 'DISTINCT FROM', 'JSON');
  if (what === 'DISTINCT FROM') return call('IS DISTINCT FROM', [term, parseValue(reader)], at);
  if (what !== 'JSON') return call(what === 'UNKNOWN' ? 'IS NULL' : `IS ${what}`, [term], at);
  return call('IS JSON', [term, symbol(reader.acceptAny('VALUE', 'SCALAR', 'ARRAY', 'OBJECT') ?? 'VALUE', at)], at);
}

function membership(reader: Reader, term: Term): Term | undefined {
  const { at } = reader;
  reader.refuse({ ILIKE: 'write LOWER(text) LIKE pattern', RLIKE: 'write REGEXP(text, pattern)' });
  const operator = reader.acceptAny('IN', 'BETWEEN', 'LIKE', 'SIMILAR TO');
  if (operator === undefined) return undefined;
  if (operator === 'BETWEEN') return between(reader, term);
  if (operator !== 'IN') {
    const pattern = parseValue(reader);
    return call(operator, [term, pattern, ...(reader.accept('ESCAPE') ? [parseValue(reader)] : [])], at);
  }
  return reader.parenthesized((): Term => {
    const values = term.kind === 'call' && term.name === 'ROW' ? term.args : [term];
    if (reader.seesQuery()) return { kind: 'subquery', form: 'in', values, query: parseQuery(reader), at };
    const list = reader.list(() => parseTerm(reader));
    if (values.length === 1) return call('IN', [term, ...list], at);
    const rows = list.map((row) => {
      if (row.kind !== 'call' || row.name !== 'ROW' || row.args.length !== values.length) {
        reader.fail(`write a row of ${values.length} values here, as on the left of IN`, row.at);
      }
      const equalities = row.args.map((value, i) => call('=', [values[i]!, value], value.at));
      return balanced('AND', equalities);
    });
    return balanced('OR', rows);
  });
}

function between(reader: Reader, term: Term): Term {
  const { at } = reader;
  const isSymmetric = reader.acceptAny('SYMMETRIC', 'ASYMMETRIC') === 'SYMMETRIC';
  const low = parseValue(reader);
  reader.expect('AND');
  const high = parseValue(reader);
  const within = (from: Term, to: Term): Term =>
    call('AND', [call('>=', [term, from], at), call('<=', [term, to], at)], at);
  return isSymmetric ? call('OR', [within(low, high), within(high, low)], at) : within(low, high);
}

/** An expression without comparisons or logic, unless they are in parentheses. */
export function parseValue(reader: Reader): Term {
  return binary(reader, ['+', '-'], () => binary(reader, ['*', '/', '%', '||'], () => signed(reader)));
}

function binary(reader: Reader, operators: string[], operand: () => Term): Term {
  let term = operand();
  while (operators.includes(reader.peek().key)) {
    const { key, at } = reader.next();
    term = call(key, [term, operand()], at);
  }
  return term;
}

function signed(reader: Reader): Term {
  const { at } = reader;
  const sign = reader.acceptAny('-', '+');
  if (sign === undefined) return accessed(reader);
  const term = reader.nested(() => signed(reader));
  if (sign === '+') return term;
  // The least value of a type has no positive counterpart in it.
  const isNumber = term.kind === 'literal' && term.type === 'number' && !term.text.startsWith('-');
  return isNumber ? { ...term, text: `-${term.text}`, at } : call('NEGATE', [term], at);
}

function accessed(reader: Reader): Term {
  let term = parsePrimary(reader);
  for (;;) {
    const { at } = reader;
    if (reader.accept('[')) {
      term = call('ITEM', [term, parseTerm(reader)], at);
      reader.expect(']');
    } else if (reader.accept('.')) {
      term = call('FIELD', [term, { kind: 'literal', type: 'string', ...reader.name('a field') }], at);
    } else {
      return term;
    }
  }
}
