import type { JoinType } from '../../sdk/join-options.ts';
import type { Alias, From, Hint, JoinClause, Name, Options, Term, WindowFunction } from './ast.ts';
import { parseTerm, parseValue } from './operator-syntax.ts';
import { parseQuery } from './query-syntax.ts';
import type { Reader } from './reader.ts';

const MOST_JOINS = 100;

/** The parameters that follow DATA and TIMECOL. */
const WINDOW_PARAMETERS = new Map([
  ['TUMBLE', ['SIZE', 'OFFSET']],
  ['HOP', ['SLIDE', 'SIZE', 'OFFSET']],
  ['CUMULATE', ['STEP', 'SIZE', 'OFFSET']],
  ['SESSION', ['GAP']],
]);

export function parseFrom(reader: Reader): From {
  let left = aliased(reader);
  for (let joins = 0; joins < MOST_JOINS; joins++) {
    const join = joined(reader, left);
    if (join === undefined) return left;
    left = join;
  }
  reader.fail(`one FROM may have ${MOST_JOINS} tables: move some into a view`);
}

function joined(reader: Reader, left: From): JoinClause | undefined {
  const { at } = reader;
  if (reader.acceptAny(',', 'CROSS JOIN')) return { kind: 'join', at, type: 'inner', left, right: aliased(reader) };
  const isNatural = reader.accept('NATURAL');
  const side = reader.acceptAny('INNER', 'LEFT', 'RIGHT', 'FULL');
  if (!isNatural && side === undefined && !reader.sees('JOIN')) return undefined;
  reader.refuse({ SEMI: 'write WHERE EXISTS (...)', ANTI: 'write WHERE NOT EXISTS (...)' });
  reader.expect('JOIN', 'OUTER JOIN');
  const type = (side?.toLowerCase() ?? 'inner') as JoinType;
  const join: JoinClause = { kind: 'join', at, type, left, right: aliased(reader) };
  if (isNatural) return { ...join, using: 'natural' };
  return reader.expect('ON', 'USING') === 'ON'
    ? { ...join, on: parseTerm(reader) }
    : { ...join, using: reader.names() };
}

function aliased(reader: Reader): From {
  const from = source(reader);
  reader.refuse({
    MATCH_RECOGNIZE: 'write the pattern as a process step of a TypeScript job',
    TABLESAMPLE: 'write WHERE RAND() < share',
    'LATERAL VIEW': 'write CROSS JOIN UNNEST(array) AS t(element)',
  });
  if (from.kind === 'join' || !(reader.accept('AS') || reader.seesName())) return from;
  const alias: Alias = { name: reader.name(), columns: reader.sees('(') ? reader.names() : undefined };
  return from.kind === 'table' ? { ...from, alias, hints: [...from.hints, ...parseHints(reader)] } : { ...from, alias };
}

function source(reader: Reader): From {
  const { at } = reader;
  if (reader.acceptAny('UNNEST', 'LATERAL UNNEST')) {
    const collection = reader.parenthesized(() => parseTerm(reader));
    return { kind: 'unnest', at, collection, ordinality: reader.accept('WITH ORDINALITY') };
  }
  reader.refuse({ LATERAL: 'use UNNEST of a function that returns an array, or a join with FOR SYSTEM_TIME AS OF' });
  if (reader.accept('TABLE')) return reader.parenthesized(() => windowFunction(reader));
  if (reader.sees('(')) {
    return reader.parenthesized(() =>
      reader.seesQuery() ? { kind: 'query', at, query: parseQuery(reader) } : parseFrom(reader),
    );
  }
  if (reader.peek(1).key === '(') return windowFunction(reader);
  const table = tableReference(reader);
  return reader.accept('FOR SYSTEM_TIME AS OF') ? { ...table, asOf: parseValue(reader) } : table;
}

function tableReference(reader: Reader): From & { kind: 'table' } {
  const name = parseTableName(reader);
  return { kind: 'table', at: name.at, name, hints: parseHints(reader) };
}

function windowFunction(reader: Reader): WindowFunction {
  const { key: name, at } = reader.peek();
  const parameters = WINDOW_PARAMETERS.get(name) ?? reader.expected('TUMBLE, HOP, CUMULATE or SESSION');
  reader.next();
  return reader.parenthesized(() => {
    const order = ['DATA', 'TIMECOL', ...parameters];
    const terms = new Map<string, Term>();
    let data: Pick<WindowFunction, 'input' | 'partition'> | undefined;
    let position = 0;
    reader.list(() => {
      const parameter = reader.peek(1).key === '=>' ? namedParameter(reader, order) : order[position++];
      if (parameter === undefined) reader.fail(`${name} takes only ${order.join(', ')}`);
      if (parameter === 'DATA') data = windowInput(reader);
      else if (parameter !== 'TIMECOL') terms.set(parameter, parseTerm(reader));
      else if (reader.expect('DESCRIPTOR'))
        terms.set(
          parameter,
          reader.parenthesized(() => parseTerm(reader)),
        );
    });
    const missing = order.find((key) => (key === 'DATA' ? !data : key !== 'OFFSET' && !terms.has(key)));
    if (missing) reader.fail(`${name} takes ${order.join(', ')}: add ${missing}`);
    const args = parameters.flatMap((parameter) => terms.get(parameter) ?? []);
    return { kind: 'windows', at, name, ...data!, time: terms.get('TIMECOL')!, args };
  });
}

function namedParameter(reader: Reader, parameters: string[]): string {
  const parameter = reader.peek().text.toUpperCase();
  if (!parameters.includes(parameter)) reader.expected(parameters.join(' or '));
  reader.next();
  reader.expect('=>');
  return parameter;
}

function windowInput(reader: Reader): Pick<WindowFunction, 'input' | 'partition'> {
  const { at } = reader;
  if (!reader.sees('(')) reader.expect('TABLE');
  const input: From = reader.sees('(')
    ? { kind: 'query', at, query: reader.parenthesized(() => parseQuery(reader)) }
    : tableReference(reader);
  if (!reader.accept('PARTITION BY')) return { input, partition: [] };
  const column = (): Term => {
    const { text, at } = reader.name('a column');
    return { kind: 'name', parts: [text], at };
  };
  if (reader.sees('(')) return { input, partition: reader.parenthesized(() => reader.list(column)) };
  const partition = [column()];
  while (reader.peek(2).key === ',' && reader.accept(',')) partition.push(column());
  return { input, partition };
}

export function parseTableName(reader: Reader): Name {
  const parts = [reader.name('a table')];
  while (reader.accept('.')) parts.push(reader.name('a table'));
  const name = parts.pop()!;
  if (['', 'default_database', 'default_catalog.default_database'].includes(parts.map(({ text }) => text).join('.'))) {
    return name;
  }
  reader.fail(
    `there are no catalogs or databases: declare ${name.text} with CREATE TABLE, and use that name`,
    parts[0]!.at,
  );
}

/** A hint's arguments without a value, which only Flink's optimiser reads, are left out. */
export function parseHints(reader: Reader): Hint[] {
  if (!reader.accept('/*+')) return [];
  const hints = reader.list((): Hint => {
    const name = reader.name('a hint');
    const options: Options = new Map();
    const argument = (): void => {
      const { text: key, at: position } = reader.peek().kind === 'string' ? reader.next() : reader.name('a key');
      if (reader.accept('=')) options.set(key, { value: reader.take('string', 'a value in quotes').text, position });
    };
    if (reader.sees('(')) reader.parenthesized(() => reader.list(argument));
    return { name: { ...name, text: name.text.toUpperCase() }, options };
  });
  reader.expect('*/');
  return hints;
}
