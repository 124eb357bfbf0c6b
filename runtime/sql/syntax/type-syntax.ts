import { type Field, type SqlType, UNBOUNDED_LENGTH } from '../types.ts';
import type { Reader } from './reader.ts';

const nullable = true;

const PLAIN: Record<string, SqlType> = {
  BOOLEAN: { name: 'BOOLEAN', nullable },
  TINYINT: { name: 'TINYINT', nullable },
  SMALLINT: { name: 'SMALLINT', nullable },
  INT: { name: 'INT', nullable },
  INTEGER: { name: 'INT', nullable },
  BIGINT: { name: 'BIGINT', nullable },
  FLOAT: { name: 'FLOAT', nullable },
  'DOUBLE PRECISION': { name: 'DOUBLE', nullable },
  DOUBLE: { name: 'DOUBLE', nullable },
  DATE: { name: 'DATE', nullable },
  STRING: { name: 'VARCHAR', length: UNBOUNDED_LENGTH, nullable },
  BYTES: { name: 'VARBINARY', length: UNBOUNDED_LENGTH, nullable },
};

export function parseType(reader: Reader): SqlType {
  const type = reader.nested(() => withNullability(reader, baseType(reader)));
  return withSuffixes(reader, type);
}

function withSuffixes(reader: Reader, element: SqlType): SqlType {
  if (!reader.accept('ARRAY')) return element;
  return reader.nested(() => withSuffixes(reader, withNullability(reader, { name: 'ARRAY', element, nullable })));
}

function withNullability(reader: Reader, type: SqlType): SqlType {
  return reader.acceptAny('NOT NULL', 'NULL') === 'NOT NULL' ? { ...type, nullable: false } : type;
}

function baseType(reader: Reader): SqlType {
  const plain = reader.acceptAny(...Object.keys(PLAIN));
  if (plain) return PLAIN[plain]!;
  const sized = reader.acceptAny('CHAR', 'VARCHAR', 'BINARY', 'VARBINARY');
  if (sized) {
    const length = size(reader, 'a length', 1, UNBOUNDED_LENGTH) ?? (sized.startsWith('VAR') ? UNBOUNDED_LENGTH : 1);
    return { name: sized, length, nullable };
  }
  if (reader.acceptAny('DECIMAL', 'DEC', 'NUMERIC')) return decimal(reader);
  const time = reader.acceptAny('TIME', 'TIMESTAMP', 'TIMESTAMP_LTZ');
  if (time) {
    const precision = size(reader, 'a precision', 0, 9) ?? (time === 'TIME' ? 0 : 6);
    reader.refuse({ 'WITH TIME ZONE': 'write TIMESTAMP_LTZ' });
    const isLocal = time === 'TIMESTAMP' && reader.accept('WITH LOCAL TIME ZONE');
    reader.accept('WITHOUT TIME ZONE');
    return { name: isLocal ? 'TIMESTAMP_LTZ' : time, precision, nullable };
  }
  return compositeType(reader);
}

function size(reader: Reader, what: string, least: number, most: number): number | undefined {
  return reader.sees('(') ? reader.parenthesized(() => reader.integer(what, least, most)) : undefined;
}

function decimal(reader: Reader): SqlType {
  if (!reader.sees('(')) return { name: 'DECIMAL', precision: 10, scale: 0, nullable };
  return reader.parenthesized(() => {
    const precision = reader.integer('a precision', 1, 38);
    const scale = reader.accept(',') ? reader.integer('a scale', 0, precision) : 0;
    return { name: 'DECIMAL', precision, scale, nullable };
  });
}

function compositeType(reader: Reader): SqlType {
  const opening = reader.acceptAny('ARRAY <', 'MAP <', 'MULTISET <', 'ROW <', 'ROW (');
  if (!opening) reader.expected('a type, such as STRING, INT, BIGINT, DECIMAL(10, 2), DOUBLE or TIMESTAMP(3)');
  let type: SqlType;
  if (opening === 'ARRAY <') {
    type = { name: 'ARRAY', element: parseType(reader), nullable };
  } else if (opening === 'MULTISET <') {
    type = { name: 'MAP', key: parseType(reader), value: PLAIN.INT!, nullable };
  } else if (opening === 'MAP <') {
    const key = parseType(reader);
    reader.expect(',');
    type = { name: 'MAP', key, value: parseType(reader), nullable };
  } else {
    type = { name: 'ROW', fields: parseFields(reader), nullable };
  }
  reader.expect(opening === 'ROW (' ? ')' : '>');
  return type;
}

export function parseFields(reader: Reader): Field[] {
  const seen = new Set<string>();
  return reader.list(() => {
    const { text: name, at } = reader.name();
    if (seen.has(name)) reader.fail(`the name ${name} is there twice: rename one`, at);
    seen.add(name);
    const type = parseType(reader);
    if (reader.peek().kind === 'string') reader.next();
    return { name, type };
  });
}
