/** A local file can change between being written and being used. Whoever writes one sums it, so that this is seen. */
import { crc32 } from 'node:zlib';
import { messageOf } from '../../api/errors.ts';
import type { FileDigest } from './object-store.ts';

export const EMPTY_FILE: FileDigest = { size: 0, crc32: 0 };

/** Nothing stored is harmed. The worker must end, and its successor restores from storage. */
export class LocalDamageError extends Error {
  override name = 'LocalDamageError';

  constructor(path: string, options?: ErrorOptions) {
    super(`${path} has been damaged on the local disk${options ? `: ${messageOf(options.cause)}` : ''}`, options);
  }
}

/** The digest of a file once `bytes` have been added to its end. */
export function withAppended(digest: FileDigest, bytes: Uint8Array): FileDigest {
  return { size: digest.size + bytes.length, crc32: crc32(bytes, digest.crc32) };
}

export function isSameContent(a: FileDigest, b: FileDigest): boolean {
  return a.size === b.size && a.crc32 === b.crc32;
}

export function checkUndamaged(path: string, written: FileDigest, found: FileDigest): void {
  if (!isSameContent(written, found)) throw new LocalDamageError(path);
}
