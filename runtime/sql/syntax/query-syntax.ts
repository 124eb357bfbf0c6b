import type { OverWindow, Query, Select, SetOperation, Term } from './ast.ts';
import { parseFrom, parseHints } from './from-syntax.ts';
import { parseTerm } from './operator-syntax.ts';
import { parseOrder, parseOverWindow } from './primary-syntax.ts';
import type { Reader } from './reader.ts';

const MOST_GROUPING_SETS = 64;

export function parseQuery(reader: Reader): Query {
  const { at } = reader;
  if (!reader.accept('WITH')) return ordered(reader);
  reader.refuse({ RECURSIVE: 'write the job in TypeScript' });
  const views = reader.list(() => {
    const name = reader.name();
    const columns = reader.sees('(') ? reader.names() : undefined;
    reader.expect('AS');
    return { name, columns, query: reader.parenthesized(() => parseQuery(reader)) };
  });
  return { kind: 'with', at, views, query: ordered(reader) };
}

function ordered(reader: Reader): Query {
  const query = setOperation(reader, ['UNION', 'EXCEPT'], () =>
    setOperation(reader, ['INTERSECT'], () => operand(reader)),
  );
  const { at } = reader;
  const count = (): number => reader.integer('a number of rows', 0, 2 ** 31 - 1);
  const order = parseOrder(reader);
  let limit = reader.accept('LIMIT') ? count() : undefined;
  const offset = reader.accept('OFFSET') ? count() : 0;
  reader.acceptAny('ROWS', 'ROW');
  if (reader.acceptAny('FETCH FIRST', 'FETCH NEXT')) {
    limit = count();
    reader.expect('ROWS ONLY', 'ROW ONLY');
  }
  if (order.length === 0 && limit === undefined && offset === 0) return query;
  return { kind: 'ordered', at, query, order, offset, limit };
}

function setOperation(reader: Reader, operators: ('UNION' | 'EXCEPT' | 'INTERSECT')[], input: () => Query): Query {
  const extend = (left: Query): Query => {
    const { at } = reader;
    const next = (): SetOperation['operator'] | undefined => {
      reader.refuse({ 'EXCEPT ALL': 'write EXCEPT', 'INTERSECT ALL': 'write INTERSECT' });
      const name = reader.acceptAny(...operators);
      return name && (reader.acceptAny('ALL', 'DISTINCT') === 'ALL' ? 'UNION ALL' : name);
    };
    const operator = next();
    if (operator === undefined) return left;
    const inputs = [left, input()];
    while (operator === 'UNION ALL' && reader.accept('UNION ALL')) inputs.push(input());
    return reader.nested(() => extend({ kind: 'set', at, operator, inputs }));
  };
  return extend(input());
}

function operand(reader: Reader): Query {
  const { at } = reader;
  if (reader.sees('(')) return reader.parenthesized(() => parseQuery(reader));
  if (reader.expect('SELECT', 'VALUES') === 'SELECT') return select(reader, at);
  return { kind: 'values', at, rows: reader.list(() => membersOf(parseTerm(reader))) };
}

function membersOf(term: Term): Term[] {
  return term.kind === 'call' && term.name === 'ROW' ? term.args : [term];
}

function select(reader: Reader, at: Select['at']): Select {
  const clause = (keyword: string): Term | undefined => (reader.accept(keyword) ? parseTerm(reader) : undefined);
  return {
    ...{ kind: 'select', at },
    hints: parseHints(reader),
    distinct: reader.acceptAny('DISTINCT', 'ALL') === 'DISTINCT',
    items: reader.columns(() => item(reader)),
    from: reader.accept('FROM') ? parseFrom(reader) : undefined,
    where: clause('WHERE'),
    groupingSets: reader.accept('GROUP BY') ? groupBy(reader) : undefined,
    having: clause('HAVING'),
    windows: new Map(reader.accept('WINDOW') ? reader.list(() => namedWindow(reader)) : []),
    qualify: clause('QUALIFY'),
  };
}

function item(reader: Reader): Select['items'][0] {
  const { at } = reader;
  if (reader.accept('*')) return { term: { kind: 'star', parts: [], at } };
  if (reader.sees('FROM')) reader.expected('an expression');
  const term = parseTerm(reader);
  return { term, alias: reader.accept('AS') || reader.seesName() ? reader.name() : undefined };
}

function namedWindow(reader: Reader): [string, OverWindow] {
  const { text } = reader.name('a window');
  reader.expect('AS');
  return [text, parseOverWindow(reader)];
}

function groupBy(reader: Reader): Term[][] {
  return product(
    reader,
    reader.list(() => groupingElement(reader)),
  );
}

/** Each way to take one set from every element. */
function product(reader: Reader, elements: Term[][][]): Term[][] {
  let sets: Term[][] = [[]];
  for (const element of elements) {
    if (sets.length * element.length > MOST_GROUPING_SETS) {
      reader.fail(`this GROUP BY has more than ${MOST_GROUPING_SETS} grouping sets: list those that you need`);
    }
    sets = sets.flatMap((set) => element.map((more) => [...set, ...more]));
  }
  return sets;
}

function groupingElement(reader: Reader): Term[][] {
  if (reader.accept('( )')) return [[]];
  if (reader.accept('GROUPING SETS'))
    return reader.parenthesized(() => reader.list(() => groupingElement(reader)).flat());
  const form = reader.peek(1).key === '(' ? reader.acceptAny('ROLLUP', 'CUBE') : undefined;
  if (form === undefined) return [membersOf(parseTerm(reader))];
  const members = reader.parenthesized(() => reader.list(() => membersOf(parseTerm(reader))));
  const choices = members.map((member) => [member, []]);
  if (form === 'CUBE') return product(reader, choices);
  return [...members.map((_, dropped) => members.slice(0, members.length - dropped).flat()), []];
}
