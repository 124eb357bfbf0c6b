/** What identifies a stored file's content. */
export interface FileDigest {
  size: number;
  crc32: number;
}

export interface ListedObject {
  key: string;
  size: number;
}

/**
 * A folder or an S3 prefix. Keys are relative to it, with `/` between their parts.
 *
 * Every write is atomic and durable once it resolves, and every later read or listing sees it. Passing
 * faults are retried for a bounded time; then the call rejects with a `StorageError` that names the URL.
 */
export interface ObjectStore {
  /** Without a trailing slash. */
  readonly url: string;
  /** Undefined only when the store has said that there is no such object. A missing bucket is an error. */
  get(key: string): Promise<Buffer | undefined>;
  put(key: string, data: Buffer): Promise<void>;
  /**
   * Writes unless the key exists, and tells whether the object now holds `data`. A write whose reply was lost is
   * settled by reading it back, so rivals must never write equal bytes.
   */
  create(key: string, data: Buffer): Promise<boolean>;
  /** Streams a local file that no longer changes, in bounded memory. */
  upload(key: string, file: string): Promise<FileDigest>;
  /** Streams to a local file, in bounded memory. A missing object is an error. */
  download(key: string, file: string): Promise<FileDigest>;
  /** All objects below a folder (`''`, or ending in `/`), at any depth, in key order. */
  list(folder: string): Promise<ListedObject[]>;
  /** A key that is already gone is no error. */
  delete(keys: readonly string[]): Promise<void>;
}

export class StorageError extends Error {
  override name = 'StorageError';
}
