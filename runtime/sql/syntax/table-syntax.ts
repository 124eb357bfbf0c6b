import type { ColumnDefinition, CreateTable, Name, Options } from './ast.ts';
import { parseTableName } from './from-syntax.ts';
import { parseTerm } from './operator-syntax.ts';
import { parseQuery } from './query-syntax.ts';
import type { Reader } from './reader.ts';
import { parseType } from './type-syntax.ts';

const LIKE_FEATURES = ['CONSTRAINTS', 'GENERATED', 'METADATA', 'OPTIONS', 'WATERMARKS', 'PARTITIONS', 'DISTRIBUTION'];

/** What follows CREATE TABLE. */
export function parseTable(reader: Reader): CreateTable {
  const ifNotExists = reader.accept('IF NOT EXISTS');
  const name = parseTableName(reader);
  const table: CreateTable = { kind: 'table', name, ifNotExists, columns: [], options: new Map() };
  if (reader.sees('(')) reader.parenthesized(() => reader.columns(() => element(reader, table)));
  skipComment(reader);
  reader.refuse({
    'PARTITIONED BY': 'leave it out, and all columns are written to the files of one folder',
    DISTRIBUTED: 'leave it out',
  });
  if (reader.accept('WITH')) table.options = reader.parenthesized(() => options(reader));
  if (reader.accept('LIKE')) table.like = { table: parseTableName(reader), excluded: exclusions(reader) };
  else if (table.columns.length === 0 && reader.expect('AS')) table.query = parseQuery(reader);
  return table;
}

export function skipComment(reader: Reader): void {
  if (reader.accept('COMMENT')) reader.take('string', 'a comment in quotes');
}

function element(reader: Reader, table: CreateTable): void {
  if (reader.sees('WATERMARK FOR')) {
    if (table.watermark) reader.fail('a table has one WATERMARK: remove this one or the other');
    reader.expect('WATERMARK FOR');
    const column = reader.name('a column');
    reader.expect('AS');
    table.watermark = { column, term: parseTerm(reader) };
  } else if (!primaryKey(reader, table, () => reader.names())) {
    table.columns.push(column(reader, table));
    skipComment(reader);
  }
}

function primaryKey(reader: Reader, table: CreateTable, columns: () => Name[]): boolean {
  if (reader.accept('CONSTRAINT')) reader.name();
  reader.refuse({ UNIQUE: 'write PRIMARY KEY (...) NOT ENFORCED' });
  if (!reader.sees('PRIMARY KEY')) return false;
  if (table.primaryKey) reader.fail('a table has one primary key: write PRIMARY KEY (a, b) NOT ENFORCED');
  reader.expect('PRIMARY KEY');
  table.primaryKey = columns();
  if (!reader.accept('NOT ENFORCED')) reader.fail('a key is trusted and not checked: write NOT ENFORCED after it');
  return true;
}

function column(reader: Reader, table: CreateTable): ColumnDefinition {
  const name = reader.name('a column');
  if (reader.accept('AS')) return { name, computed: parseTerm(reader) };
  const type = parseType(reader);
  if (reader.accept('METADATA')) {
    const key = reader.accept('FROM') ? reader.take('string', 'a key in quotes') : name;
    return { name, type, metadata: { key: key.text, virtual: reader.accept('VIRTUAL') } };
  }
  primaryKey(reader, table, () => [name]);
  return { name, type };
}

function options(reader: Reader): Options {
  const all: Options = new Map();
  if (reader.sees(')')) return all;
  reader.list(() => {
    const key = reader.take('string', "an option in quotes, as in 'connector' = 'kafka'");
    reader.expect('=');
    all.set(key.text, { value: reader.take('string', 'a value in quotes').text, position: key.at });
  });
  return all;
}

function exclusions(reader: Reader): Set<string> {
  const excluded = new Set<string>();
  if (!reader.accept('(')) return excluded;
  while (!reader.accept(')')) {
    const isExcluded = reader.expect('INCLUDING', 'EXCLUDING', 'OVERWRITING') === 'EXCLUDING';
    const feature = reader.expect('ALL', ...LIKE_FEATURES);
    for (const one of feature === 'ALL' ? LIKE_FEATURES : [feature]) excluded[isExcluded ? 'add' : 'delete'](one);
  }
  return excluded;
}
