import { join } from 'node:path';
import type { Format } from '../../formats/format.ts';
import type { Prepared, RowKind, SinkWriter } from '../../sdk/connector.ts';
import { makeFolder, withFile, writeRange } from '../../storage/disk.ts';
import { type FilesTransaction, type OutputFolder, publish } from './output-folder.ts';
import { hiddenName, type PartNames } from './part-names.ts';

const CHUNK_BYTES = 256 * 2 ** 10;
/** The job is held back while more than this waits for the disk. */
const MAX_UNWRITTEN_BYTES = 4 * 2 ** 20;
/** Bounds the scratch space and the upload that a checkpoint waits for, and stays far below what S3 can copy. */
export const PART_BYTES = 128 * 2 ** 20;
const NEWLINE = Buffer.from('\n');

/** A failure is reported by `flush` or `prepare`, whichever awaits the promise first. */
function awaitedLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}

interface Part {
  readonly name: string;
  size: number;
  /** Resolves when `size` bytes are in the file. */
  written: Promise<void>;
}

/** Streams each transaction into one hidden file, or several if it is large. */
export class PartWriter<T> implements SinkWriter<T, FilesTransaction> {
  readonly #folder: OutputFolder;
  readonly #names: PartNames;
  readonly #format: Format<T>;
  /** Encoded records that wait for a full chunk: first the buffers, then the text. */
  #buffers: Buffer[] = [];
  #bufferBytes = 0;
  #text = '';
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
    if (kind !== '+I') throw new Error(`files.sink can only append, and was given a row of kind ${kind}`);
    const line = this.#format.encode(record);
    if (typeof line === 'string') {
      this.#text += `${line}\n`;
    } else {
      this.#keepText();
      this.#keep(Buffer.concat([line, NEWLINE]));
    }
    if (this.#text.length + this.#bufferBytes >= CHUNK_BYTES) this.#writeChunk();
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

  #keep(bytes: Buffer): void {
    this.#buffers.push(bytes);
    this.#bufferBytes += bytes.length;
  }

  #keepText(): void {
    if (this.#text !== '') this.#keep(Buffer.from(this.#text));
    this.#text = '';
  }

  #writeChunk(): void {
    this.#keepText();
    if (this.#bufferBytes === 0) return;
    const chunk = this.#buffers.length === 1 ? this.#buffers[0]! : Buffer.concat(this.#buffers);
    this.#buffers = [];
    this.#bufferBytes = 0;

    const { staging } = this.#folder;
    this.#part ??= { name: this.#names.next(), size: 0, written: makeFolder(staging) };
    const part = this.#part;
    const start = part.size;
    // No file stays open, since nothing is closed after a failure. One that has been deleted is not made again.
    const append = async (): Promise<void> => {
      const flags = start === 0 ? 'wx' : 'r+';
      await withFile(join(staging, hiddenName(part.name)), flags, (file) => writeRange(file, start, chunk));
      this.#unwrittenBytes -= chunk.length;
    };
    part.written = awaitedLater(part.written.then(append));
    part.size += chunk.length;
    this.#unwrittenBytes += chunk.length;
    if (this.#unwrittenBytes > MAX_UNWRITTEN_BYTES) this.#holdBackUntil(part.written);
    if (part.size >= PART_BYTES) {
      this.#holdBackUntil(this.#sealed.at(-1));
      this.#seal();
    }
  }

  #holdBackUntil(work: Promise<unknown> | undefined): void {
    this.#holdBack = awaitedLater(Promise.all([this.#holdBack, work]));
  }

  #seal(): void {
    if (!this.#part) return;
    const { name, written } = this.#part;
    this.#part = undefined;
    this.#sealed.push(awaitedLater(written.then(() => this.#folder.persist(hiddenName(name))).then(() => name)));
  }
}
