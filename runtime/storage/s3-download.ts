import { type FileHandle, mkdir, rm } from 'node:fs/promises';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { dirname } from 'node:path';
import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { crc32 } from 'node:zlib';
import { AbortError } from 'p-retry';
import { joinDigests } from './digest.ts';
import { hasCode, withFile, writeRange } from './disk.ts';
import type { FileDigest } from './object-store.ts';
import type { S3Bucket } from './s3-bucket.ts';
import { eachPart, PART_BYTES, withPartSlot } from './s3-transfer.ts';

/** How much of a part may wait for the disk. */
const HELD_BYTES = 2 ** 20;

function rangeOf(start: number, length: number): string {
  return `bytes=${start}-${start + length - 1}`;
}

function nameChange(error: unknown): never {
  throw hasCode(error, 'PreconditionFailed') ? new Error('it changed while it was being read') : error;
}

function checkLength(asked: number, came: number): void {
  if (came !== asked) throw new Error(`${asked} bytes were asked for and ${came} came`);
}

export async function getRange(
  bucket: S3Bucket,
  key: string,
  { start, length, etag }: { start: number; length: number; etag: string },
): Promise<Buffer> {
  const headers = { range: rangeOf(start, length), 'if-match': etag };
  const { body } = await bucket.send({ method: 'GET', key, headers }).catch(nameChange);
  checkLength(length, body.length);
  return body;
}

interface Part extends FileDigest {
  headers: IncomingHttpHeaders;
}

/** Writes the chunks, and frees them. Left to the garbage collector, they cause a full collection every few dozen megabytes. */
async function store(file: FileHandle, start: number, chunks: Buffer<ArrayBuffer>[]): Promise<void> {
  const { bytesWritten } = await file.writev(chunks, start);
  // It stops short on a disk that is nearly full, and only the next write says why.
  if (bytesWritten < chunks.reduce((sum, { length }) => sum + length, 0))
    await writeRange(file, start, Buffer.concat(chunks));
  for (const { buffer, length } of chunks) if (length === buffer.byteLength) buffer.transfer(0);
}

/** Sums each chunk while it is still in the processor's cache, so no part is ever held whole or read back. */
async function savePart(response: IncomingMessage, file: FileHandle, start: number): Promise<Part> {
  const part = { size: 0, crc32: 0, headers: response.headers };
  let diskFault: Error | undefined;
  const disk = new Writable({
    highWaterMark: HELD_BYTES,
    writev(writes, done): void {
      const chunks = writes.map(({ chunk }) => chunk as Buffer<ArrayBuffer>);
      const position = start + part.size;
      for (const chunk of chunks) {
        part.crc32 = crc32(chunk, part.crc32);
        part.size += chunk.length;
      }
      store(file, position, chunks).then(
        () => done(),
        (error: Error) => {
          diskFault = error;
          done(error);
        },
      );
    },
  });
  await pipeline(response, disk).catch((error: unknown) => {
    // Asking the server again would not help.
    throw diskFault ? new AbortError(diskFault) : error;
  });
  return part;
}

export async function downloadFile(bucket: S3Bucket, key: string, path: string): Promise<FileDigest> {
  await mkdir(dirname(path), { recursive: true });
  return withFile(path, 'w', async (file) => {
    const getPart = (start: number, length: number, conditions = {}): Promise<Part> => {
      const headers = { range: rangeOf(start, length), ...conditions };
      return bucket.receive({ method: 'GET', key, headers }, (response) => savePart(response, file, start));
    };
    const first = await withPartSlot(getPart, 0, PART_BYTES).catch((error) => {
      // An empty object has no range to give.
      if (!hasCode(error, 'InvalidRange')) throw error;
    });
    const size = Number(first?.headers['content-range']?.split('/')[1] ?? 0);
    const parts: FileDigest[] = first ? [first] : [];
    await eachPart(1, Math.ceil(size / PART_BYTES), async (index) => {
      const start = index * PART_BYTES;
      const length = Math.min(PART_BYTES, size - start);
      parts[index] = await getPart(start, length, { 'if-match': first!.headers.etag }).catch(nameChange);
      checkLength(length, parts[index].size);
    });
    return parts.reduce(joinDigests, { size: 0, crc32: 0 });
  }).catch(async (error: unknown) => {
    await rm(path, { force: true });
    throw error;
  });
}
