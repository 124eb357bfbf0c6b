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

/** CRC-32's polynomial, with x^0 in the highest bit. */
const POLYNOMIAL = 0xedb88320;
const X_TO_THE_8 = 1 << 23;

function multiply(a: number, b: number): number {
  let product = 0;
  for (let bit = 1 << 31, term = b; bit !== 0; bit >>>= 1) {
    if (a & bit) product ^= term;
    term = term & 1 ? (term >>> 1) ^ POLYNOMIAL : term >>> 1;
  }
  return product;
}

/** The digest of one content followed by another. It is zlib's `crc32_combine`, which Node.js does not expose. */
export function joinDigests(first: FileDigest, second: FileDigest): FileDigest {
  let shifted = first.crc32;
  for (let bytes = second.size, power = X_TO_THE_8; bytes > 0; bytes = Math.floor(bytes / 2)) {
    if (bytes % 2 === 1) shifted = multiply(shifted, power);
    power = multiply(power, power);
  }
  return { size: first.size + second.size, crc32: (shifted ^ second.crc32) >>> 0 };
}
