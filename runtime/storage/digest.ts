import { crc32 } from 'node:zlib';
import { withFile } from './disk.ts';
import type { FileDigest } from './object-store.ts';

/** Small enough that summing one does not hold up the event loop. */
const CHUNK_BYTES = 2 ** 20;

export function digestFile(path: string): Promise<FileDigest> {
  return withFile(path, 'r', async (file) => {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    const digest = { size: 0, crc32: 0 };
    for (;;) {
      const { bytesRead } = await file.read(chunk);
      if (bytesRead === 0) return digest;
      digest.size += bytesRead;
      digest.crc32 = crc32(chunk.subarray(0, bytesRead), digest.crc32);
    }
  });
}
