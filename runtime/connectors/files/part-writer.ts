import { join } from 'node:path';
import type { Format } from '../../formats/format.ts';
import type { Prepared, RowKind, SinkWriter } from '../../sdk/connector.ts';
import { makeFolder, withFile, writeRange } from '../../storage/disk.ts';
import { EMPTY_FILE, withAppended } from '../../storage/local-damage.ts';
import type { FileDigest } from '../../storage/object-store.ts';
import { LF } from './lines.ts';
import { type FilesTransaction, type OutputFolder, publish } from './output-folder.ts';
import { hiddenName, type PartNames } from './part-names.ts';

const CHUNK_BYTES = 2 ** 20;
/** The job is held back while more than this waits for the disk. */
const MAX_UNWRITTEN_BYTES = 4 * 2 ** 20;
/** Bounds the scratch space and the upload that a checkpoint waits for, and stays far below what S3 can copy. */
const PART_BYTES = 128 * 2 ** 20;
/** The most that one UTF-16 unit takes in UTF-8. */
const MAX_BYTES_PER_UNIT = 3;

/** A failure is reported by `flush` or `prepare`, whichever awaits the promise first. */
function awaitedLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}

interface Part {
  readonly name: string;
  digest: FileDigest;
  /** Resolves when all of that is in the file. */
  written: Promise<void>;
}

/** Streams each transaction into one hidden file, or several if it is large. */
export class PartWriter<T> implements SinkWriter<T, FilesTransaction> {
  readonly #folder: OutputFolder;
  readonly #names: PartNames;
  readonly #format: Format<T>;
  /** Its first `#filled` bytes are lines that have not been sent to the file. */
  #chunk: Buffer = Buffer.alloc(0);
  #filled = 0;
  #unwrittenBytes = 0;
  #part: Part | undefined;
  /** The open transaction's full files. Each gives its name once it is durable. */
  #sealed: Promise<string>[] = [];
  #holdBack: Promise<unknown> | undefined;

  constructor(folder: OutputFolder, names: PartNames, format: Format<T>) {
    this.#folder = folder;
    this.#names = names;
    this.#format = format;
  }

  write(record: T, _timestamp: number, kind: RowKind): void {
    if (kind !== '+I' && !this.#format.changelog) {
      throw new Error(
        `files.sink can only append, and was given a row of kind ${kind}: use the format 'debezium-json'`,
      );
    }
    const line = this.#format.encode(record, kind);
    const room = (typeof line === 'string' ? line.length * MAX_BYTES_PER_UNIT : line.length) + 1;
    if (this.#filled + room > this.#chunk.length) {
      this.#writeChunk();
      this.#chunk = Buffer.allocUnsafe(Math.max(room, CHUNK_BYTES));
    }
    const chunk = this.#chunk;
    this.#filled += typeof line === 'string' ? chunk.write(line, this.#filled) : line.copy(chunk, this.#filled);
    chunk[this.#filled++] = LF;
    // Only an outsize record fills this much. Sending it at once lets it hold the job back.
    if (this.#filled > CHUNK_BYTES) this.#writeChunk();
  }

  flush(): Promise<void> | undefined {
    const holdBack = this.#holdBack;
    this.#holdBack = undefined;
    return holdBack?.then(() => {});
  }

  async prepare(): Promise<Prepared<FilesTransaction> | undefined> {
    this.#writeChunk();
    this.#seal();
    const files = await Promise.all(this.#sealed.splice(0));
    return files.length === 0 ? undefined : { transaction: { folder: this.#folder.store.url, files } };
  }

  async commit({ folder, files }: FilesTransaction): Promise<void> {
    const [lost] = await publish(this.#folder.store, files);
    if (lost) throw new Error(`${folder}/${hiddenName(lost)} was deleted before it could be committed`);
  }

  #writeChunk(): void {
    if (this.#filled === 0) return;
    const lines = this.#chunk.subarray(0, this.#filled);
    const header = this.#part ? undefined : this.#format.header?.write();
    const chunk = header === undefined ? lines : Buffer.concat([Buffer.from(`${header}\n`), lines]);
    this.#chunk = this.#chunk.subarray(this.#filled);
    this.#filled = 0;

    const { staging } = this.#folder;
    this.#part ??= { name: this.#names.next(), digest: EMPTY_FILE, written: makeFolder(staging) };
    const part = this.#part;
    const start = part.digest.size;
    // No file stays open, since nothing is closed after a failure. One that has been deleted is not made again.
    const append = async (): Promise<void> => {
      const flags = start === 0 ? 'wx' : 'r+';
      await withFile(join(staging, hiddenName(part.name)), flags, (file) => writeRange(file, start, chunk));
      this.#unwrittenBytes -= chunk.length;
    };
    part.written = awaitedLater(part.written.then(append));
    part.digest = withAppended(part.digest, chunk);
    this.#unwrittenBytes += chunk.length;
    if (this.#unwrittenBytes > MAX_UNWRITTEN_BYTES) this.#holdBackUntil(part.written);
    if (part.digest.size >= PART_BYTES) {
      this.#holdBackUntil(this.#sealed.at(-1));
      this.#seal();
    }
  }

  #holdBackUntil(work: Promise<unknown> | undefined): void {
    this.#holdBack = awaitedLater(Promise.all([this.#holdBack, work]));
  }

  #seal(): void {
    if (!this.#part) return;
    const { name, digest, written } = this.#part;
    this.#part = undefined;
    this.#sealed.push(
      awaitedLater(written.then(() => this.#folder.persist(hiddenName(name), digest)).then(() => name)),
    );
  }
}
