/** As much of RocksDB's manifest as it takes to leave tables out. It is a log of edits, in blocks of 32 KiB. */
import type { RocksDatabase } from '@harperfast/rocksdb-js';
import { crc32c } from '@platformatic/wasm-utils';
import { ByteWriter } from '../codec/bytes.ts';

export interface Table {
  name: string;
  number: number;
  level: number;
}

const BLOCK_BYTES = 32 * 1024;
/** A record begins with its checksum (4 bytes), its length (2 bytes) and its type, from which on it is summed. */
const TYPE_OFFSET = 6;
const WHOLE_RECORD = 1;
const CHECKSUM_MASK = 0xa282ead8;
const DELETED_FILE = 6;
const DELETES_PER_BLOCK = 4000;

export function tablesIn(db: RocksDatabase): Table[] {
  let level = 0;
  return [...db.getDBProperty('rocksdb.sstables')!.matchAll(/^(?:--- level (\d+)| (\d+):)/gm)].flatMap(
    ([, heading, number]) => {
      if (heading !== undefined) level = Number(heading);
      return number === undefined ? [] : { name: `${number.padStart(6, '0')}.sst`, number: Number(number), level };
    },
  );
}

export function withoutTables(manifest: Buffer, tables: readonly Table[]): Buffer {
  const records: Buffer[] = [manifest];
  for (let done = 0; done < tables.length; done += DELETES_PER_BLOCK)
    records.push(deleting(tables.slice(done, done + DELETES_PER_BLOCK)));
  // A reader passes over the zeros at the end of a block.
  const padding = ({ length }: Buffer): Buffer => Buffer.alloc(-length & (BLOCK_BYTES - 1));
  return Buffer.concat(records.flatMap((record) => [record, padding(record)]));
}

function deleting(tables: readonly Table[]): Buffer {
  const out = new ByteWriter();
  out.length = TYPE_OFFSET;
  out.byte(WHOLE_RECORD);
  for (const { level, number } of tables) for (const field of [DELETED_FILE, level, number]) out.varint(field);
  const record = out.written();
  const sum = crc32c(record.subarray(TYPE_OFFSET));
  record.writeUInt32LE((((sum >>> 15) | (sum << 17)) + CHECKSUM_MASK) >>> 0);
  record.writeUInt16LE(record.length - TYPE_OFFSET - 1, 4);
  return record;
}
