import { inspect } from 'node:util';
import type { RowKind } from '../sdk/connector.ts';
import type { Decoded } from './changes.ts';
import { csv } from './csv.ts';
import { debeziumJson } from './debezium-json.ts';
import { json } from './json.ts';

/** How one record is read from bytes and written to them. Both directions throw on what they cannot represent. */
export interface Format<T> {
  readonly name: string;
  decode(bytes: Buffer): Decoded<T>;
  /** The same as `decode`, for text formats. It lets a reader turn many records into text in one step. */
  decodeText?(text: string): Decoded<T>;
  /** A quicker way through a run of lines of UTF-8: a record for each, or undefined to have them decoded one by one. */
  decodeLines?(bytes: Buffer): T[] | undefined;
  encode(record: T, kind: RowKind): string | Buffer;
  /** Whether `encode` writes the kind. Other formats are given only inserts and the new rows of upserts. */
  readonly changelog?: boolean;
  /** Whether an encoded record may hold any byte, so that a file of lines cannot carry it. */
  readonly binary?: boolean;
  /** Runs before a Kafka writer's first `encode`. The subject is `<topic>-value` or `<topic>-key`. */
  prepareToEncode?(subject: string): Promise<void>;
  /** Whether a record goes on after this line of a file. `continued` says that it began on an earlier one. */
  continues?(line: string, continued: boolean): boolean;
  /** For files that begin with a header. `read` gives the format of what follows; `write` is called after an `encode`. */
  readonly header?: { read(text: string): Format<T>; write(): string };
  /** The format of one file's lines, where records say which file they are from. */
  forFile?(file: { path: string; size: number }): Format<T>;
}

export type FormatOption<T> = 'json' | 'csv' | 'debezium-json' | Format<T>;

export function resolveFormat<T>(format: FormatOption<T> = 'json'): Format<T> {
  if (format === 'json') return json as Format<T>;
  if (format === 'csv') return csv<T>();
  if (format === 'debezium-json') return debeziumJson as Format<T>;
  if (typeof format?.decode === 'function' && typeof format.encode === 'function') return format;
  throw new TypeError(
    `format must be 'json', 'csv', 'debezium-json', avroConfluent({ url }) or an object with name, decode and encode, not ${inspect(format, { depth: -1 })}`,
  );
}
