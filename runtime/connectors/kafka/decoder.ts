import { isUtf8 } from 'node:buffer';
import { Changes, mapDecoded, NOTHING } from '../../formats/changes.ts';
import type { KafkaRecord, SourceSettings } from './options.ts';
import type { Decode } from './partition-buffer.ts';

/** Makes the job API's records. */
export function decoderFor({ format, keyFormat, metadata, upsert }: SourceSettings): Decode {
  if (!metadata && !upsert) return (cursor) => (cursor.isTombstone ? NOTHING : cursor.value(format));
  return (cursor, { topic, partition }) => {
    const key = cursor.key();
    // As text, two such keys could become one.
    if (upsert && key && !keyFormat && !isUtf8(key))
      throw new Error('its key is not UTF-8: give the source a keyFormat');
    const wrap = (value: unknown): KafkaRecord<unknown, unknown> => ({
      topic,
      partition,
      offset: cursor.offset,
      timestamp: cursor.timestamp,
      key: key && (keyFormat ? keyFormat.decode(key) : key.toString()),
      value,
      headers: cursor.headers(),
    });
    const decoded = mapDecoded(cursor.isTombstone ? null : cursor.value(format), wrap);
    if (!upsert || decoded instanceof Changes) return decoded;
    if (!key) throw new Error('it has no key, which an upsert needs');
    return new Changes([decoded], [cursor.isTombstone ? '-D' : '+U']);
  };
}
