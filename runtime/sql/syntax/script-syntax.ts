import type { CreateFunction, Insert, Name, Statement } from './ast.ts';
import { parseHints, parseTableName } from './from-syntax.ts';
import { parseQuery } from './query-syntax.ts';
import { Reader } from './reader.ts';
import { parseTable, skipComment } from './table-syntax.ts';
import { type Params, tokenize } from './tokens.ts';
import { parseFields, parseType } from './type-syntax.ts';

const PRINT = "write INSERT INTO before the query. A table with 'connector' = 'print' shows its rows";
const NO_CATALOGS = 'declare each table in the script, with CREATE TABLE';
const NO_EDITS = 'a job only inserts. An INSERT INTO a table with a primary key updates its rows';
const FUNCTION = 'write CREATE FUNCTION name(a INT) RETURNS INT LANGUAGE TYPESCRIPT AS $$ return a + 1 $$';

const REFUSED = {
  'CREATE CATALOG': NO_CATALOGS,
  'CREATE DATABASE': NO_CATALOGS,
  'CREATE MATERIALIZED': 'write CREATE TABLE, and then INSERT INTO it',
  'CREATE OR': 'a script starts with no tables or views, so write CREATE alone',
  USE: NO_CATALOGS,
  ALTER: 'change the CREATE statement',
  UPDATE: NO_EDITS,
  DELETE: NO_EDITS,
  MERGE: NO_EDITS,
  'INSERT OVERWRITE': 'write INSERT INTO',
  'ADD JAR': `connectors are built in. For a function, ${FUNCTION}`,
  EXPLAIN: 'run weir explain on the script',
  RESET: 'remove the SET that it undoes',
};

/** Throws a `SqlError` with a position. A statement set dissolves, since all of a script's inserts are one job. */
export function parseScript(text: string, params: Params): Statement[] {
  const reader = new Reader(tokenize(text, params));
  return statementsUntil(reader, () => reader.peek().kind === 'end', statement);
}

function statementsUntil(reader: Reader, isOver: () => boolean, parse: (reader: Reader) => Statement[]): Statement[] {
  const statements: Statement[][] = [];
  while (!isOver()) {
    if (reader.accept(';')) continue;
    statements.push(parse(reader));
    if (reader.peek().kind !== 'end' && !reader.accept(';')) reader.expected('the ; that ends the statement');
  }
  return statements.flat();
}

function statement(reader: Reader): Statement[] {
  reader.refuse(REFUSED);
  if (reader.seesQuery()) reader.fail(`a job has nowhere to return results: ${PRINT}`);
  if (reader.acceptAny('EXECUTE STATEMENT SET BEGIN', 'STATEMENT SET BEGIN', 'BEGIN STATEMENT SET')) {
    return statementsUntil(
      reader,
      () => reader.accept('END'),
      () => [insert(reader)],
    );
  }
  if (reader.accept('EXECUTE') || reader.sees('INSERT')) return [insert(reader)];
  const verb = reader.acceptAny('CREATE', 'SET', 'DROP') ?? reader.expected('CREATE, INSERT INTO or SET');
  if (verb === 'SET') return [{ kind: 'set', key: setting(reader, '='), value: settingValue(reader) }];
  reader.acceptAny('TEMPORARY SYSTEM', 'TEMPORARY');
  if (verb === 'DROP') {
    reader.expect('TABLE', 'VIEW');
    return [{ kind: 'drop', ifExists: reader.accept('IF EXISTS'), name: parseTableName(reader) }];
  }
  return [
    { TABLE: parseTable, VIEW: view, FUNCTION: createFunction }[reader.expect('TABLE', 'VIEW', 'FUNCTION')](reader),
  ];
}

/** Flink's SQL client also takes keys and values without quotes. */
function setting(reader: Reader, end: string): Name {
  const { at } = reader;
  let text = '';
  while (!reader.sees(end) && !reader.sees(';') && reader.peek().kind !== 'end') {
    const { kind } = reader.peek();
    if (kind === 'string' && text !== '') reader.expected(end);
    text += reader.next().text;
    if (kind === 'string') break;
  }
  return { text, at };
}

function settingValue(reader: Reader): Name {
  reader.expect('=');
  return setting(reader, ';');
}

function insert(reader: Reader): Insert {
  reader.refuse(REFUSED);
  reader.expect('INSERT INTO');
  const table = parseTableName(reader);
  const hints = parseHints(reader);
  reader.refuse({ PARTITION: 'select the value as a column' });
  const columns = reader.sees('(') && !reader.seesQuery() ? reader.names() : undefined;
  return { kind: 'insert', table, hints, columns, query: parseQuery(reader) };
}

function view(reader: Reader): Statement {
  const ifNotExists = reader.accept('IF NOT EXISTS');
  const alias = { name: parseTableName(reader), columns: reader.sees('(') ? reader.names() : undefined };
  skipComment(reader);
  reader.expect('AS');
  return { kind: 'view', ifNotExists, alias, query: parseQuery(reader) };
}

function createFunction(reader: Reader): CreateFunction {
  reader.accept('IF NOT EXISTS');
  const name = reader.name('a function');
  if (!reader.sees('(')) reader.fail(`functions are written in TypeScript, not Java, Scala or Python: ${FUNCTION}`);
  const parameters = reader.parenthesized(() => (reader.sees(')') ? [] : parseFields(reader)));
  reader.expect('RETURNS');
  const returns = parseType(reader);
  reader.expect('LANGUAGE TYPESCRIPT');
  const inline = reader.expect('AS', 'FROM') === 'AS';
  const code = inline ? reader.take('code', 'a body between $$ and $$') : reader.take('string', 'a path in quotes');
  const odd = parameters.find((parameter) => !/^[\p{ID_Start}_]\p{ID_Continue}*$/u.test(parameter.name));
  if (odd) reader.fail(`${odd.name} cannot name a parameter in TypeScript: use letters, digits and _`, name.at);
  return { kind: 'function', name, parameters, returns, code: { ...code, inline } };
}
