import { type FileHandle, open } from 'node:fs/promises';
import { withAppended } from '../../storage/local-damage.ts';
import type { FileDigest } from '../../storage/object-store.ts';
import { batchSize, PREFIX_BYTES, RecordBatch } from './record-batch.ts';
import type { PartitionBatch } from './transaction.ts';

// A backup is a run of entries: a format version, a partition, and a stamped batch with its own length and checksum.
const VERSION = 1;
const ENTRY_HEAD_BYTES = 5;
const READ_BYTES = 4 << 20;

export interface Backup {
  readonly path: string;
  /** Of all that has been appended. */
  digest: FileDigest;
}

export async function appendToBackup(backup: Backup, batches: readonly PartitionBatch[]): Promise<void> {
  const parts = batches.flatMap(({ partition, batch }) => {
    const head = Buffer.allocUnsafe(ENTRY_HEAD_BYTES);
    head.writeInt32BE(partition, head.writeUInt8(VERSION));
    return [head, batch.bytes];
  });
  backup.digest = parts.reduce(withAppended, backup.digest);
  await using file = await open(backup.path, 'a');
  const { bytesWritten } = await file.writev(parts);
  // A full disk cuts this kind of write short without an error.
  if (bytesWritten < parts.reduce((sum, { length }) => sum + length, 0)) {
    throw new Error(`ENOSPC: no space left on device, write '${backup.path}'`);
  }
}

/** Gives the batches a few megabytes at a time. Throws unless they are intact and hold `records` records in all. */
export async function* readBackup(path: string, records: number): AsyncGenerator<PartitionBatch[]> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    let found = 0;
    for (let at = 0; at < size; ) {
      const batches: PartitionBatch[] = [];
      for (const end = Math.min(size, at + READ_BYTES); at < end; ) {
        const entry = await readEntry(file, at, size);
        batches.push(entry);
        found += entry.batch.count;
        at += ENTRY_HEAD_BYTES + entry.batch.bytes.length;
      }
      yield batches;
    }
    if (found !== records) throw new Error(`its backup holds ${found} of ${records} records`);
  } finally {
    await file.close();
  }
}

async function readEntry(file: FileHandle, at: number, fileSize: number): Promise<PartitionBatch> {
  const read = async (start: number, length: number): Promise<Buffer> => {
    if (start + length > fileSize) throw new Error('its backup is cut short');
    return (await file.read(Buffer.alloc(length), 0, length, start)).buffer;
  };
  const head = await read(at, ENTRY_HEAD_BYTES + PREFIX_BYTES);
  if (head[0] !== VERSION) throw new Error(`its backup has format ${head[0]}, and only ${VERSION} is known`);
  const batch = new RecordBatch(await read(at + ENTRY_HEAD_BYTES, batchSize(head, ENTRY_HEAD_BYTES)));
  if (batch.fault) throw new Error(`its backup is damaged at byte ${at}`);
  return { partition: head.readInt32BE(1), batch };
}
