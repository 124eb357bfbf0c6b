/** What identifies a stored file's content. */
export interface FileDigest {
  size: number;
  crc32: number;
}

export interface ListedObject {
  key: string;
  size: number;
  /** Changes when the object is written again, and may change when it is only moved or touched. */
  version: string;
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
  /** All objects whose keys start with `prefix`, such as `''` or `'ledger/'`, at any depth, in key order. */
  list(prefix: string): Promise<ListedObject[]>;
  stat(key: string): Promise<ListedObject | undefined>;
  /** A range that lies within the object and is not empty. It is an error if the object is no longer that version. */
  read(object: ListedObject, start: number, length: number): Promise<Buffer>;
  /**
   * Renames an object of up to 5 GiB, or gives false if there is none. On S3 it is a copy and then a delete: a move
   * that is cut short leaves both, and may be repeated.
   */
  move(from: string, to: string): Promise<boolean>;
  /** A key that is already gone is no error. */
  delete(keys: readonly string[]): Promise<void>;
  /** Discards what unfinished uploads below `prefix` have stored, for the keys whose writers are known to be gone. */
  discardUploads(prefix: string, isAbandoned: (key: string) => boolean): Promise<void>;
}

export class StorageError extends Error {
  override name = 'StorageError';
}

export function byKey(a: ListedObject, b: ListedObject): number {
  return a.key < b.key ? -1 : Number(a.key > b.key);
}
