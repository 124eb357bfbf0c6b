import type { RowKind } from '../sdk/connector.ts';
import { Changes, type Decoded, NOTHING } from './changes.ts';
import type { Format } from './format.ts';
import { json } from './json.ts';
import { textOf } from './text.ts';

export interface DebeziumEvent {
  op?: unknown;
  before?: unknown;
  after?: unknown;
  source?: Record<string, unknown> | null;
  ts_ms?: unknown;
}

/** The rows that a parsed message changes, with or without Kafka Connect's schema around it. */
export function changesIn<T>(message: unknown, convert: (image: unknown, event: DebeziumEvent) => T): Decoded<T> {
  const isWrapped = typeof message === 'object' && message !== null && 'payload' in message && !('op' in message);
  const event = (isWrapped ? message.payload : message) as DebeziumEvent | null;
  // A tombstone, which follows a delete for the sake of compaction.
  if (event === null) return NOTHING;
  const { op } = event;
  const image = (side: 'before' | 'after'): T => {
    if (typeof event[side] === 'object' && event[side] !== null) return convert(event[side], event);
    const cure = side === 'before' ? '. For PostgreSQL, set REPLICA IDENTITY FULL on the table' : '';
    throw new TypeError(`the event with op "${op}" has no "${side}" row${cure}`);
  };
  if (op === 'c' || op === 'r') return image('after');
  if (op === 'u') return new Changes([image('before'), image('after')], ['-U', '+U']);
  if (op === 'd') return new Changes([image('before')], ['-D']);
  if (op === undefined) throw new TypeError('it has no "op", so it is not a Debezium change event');
  throw new TypeError(`the op ${JSON.stringify(op)} is not one of "c", "r", "u" and "d"`);
}

/** As in Flink, an update becomes a delete and a create. */
export function changeEvent(rowJson: string, kind: RowKind): string {
  return kind === '+I' || kind === '+U'
    ? `{"before":null,"after":${rowJson},"op":"c"}`
    : `{"before":${rowJson},"after":null,"op":"d"}`;
}

function decodeText(text: string): unknown {
  return text === '' ? NOTHING : changesIn(json.decodeText(text), (image) => image);
}

export const debeziumJson: Format<unknown> = {
  name: 'debezium-json',
  changelog: true,
  decode: (bytes) => decodeText(textOf(bytes)),
  decodeText,
  encode: (record, kind) => changeEvent(json.encode(record), kind),
};
