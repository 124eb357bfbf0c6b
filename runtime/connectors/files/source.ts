import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import type { Format, FormatOption } from '../../formats/format.ts';
import type { Source, SourceBatch, SourceContext, SourceReader } from '../../sdk/connector.ts';
import { FileCursor, type FilePosition, FileReplacedError, UNREAD } from './file-cursor.ts';
import { type InputFolder, openInputFolder } from './input-folder.ts';
import { checkOptions, lineFormat } from './options.ts';
import { ownerOf } from './ownership.ts';

export interface FilesSourceOptions<T> {
  /** A file or a folder, local or `s3://`. Names in a folder that start with `.` or `_` are skipped. */
  path: string;
  /** Goes on to read the files that are renamed into the folder, instead of ending. */
  follow?: boolean;
  /** How each line is read. JSON by default. */
  format?: FormatOption<T>;
  /** The tag of a side output that gets each line that cannot be read, which otherwise stops the job. */
  deadLetter?: string;
}

type Batch<T> = SourceBatch<T, FilePosition>;

const MAX_WAIT_MS = 500;
/** The pause after a listing, as a multiple of its duration, so that a huge folder does not keep a core busy. */
const PAUSE_PER_LISTING = 4;

function report<T>(split: string, position: FilePosition | null): Batch<T> {
  return { split, records: [], position, status: position?.finished === false ? 'behind' : 'finished' };
}

/** Reads one file after another. Name order is a promise, so it does not skip ahead when a file is paused. */
class FilesReader<T> implements SourceReader<T, FilePosition> {
  readonly #folder: InputFolder;
  readonly #format: Format<T>;
  readonly #follow: boolean;
  readonly #context: SourceContext<FilePosition>;
  /** Of this worker's files. */
  readonly #positions: Map<string, FilePosition>;
  /** The files to read, the next one last. */
  #queue: string[] = [];
  #cursor: FileCursor<T> | undefined;
  #hasReported = false;
  #nextListing = 0;

  constructor(folder: InputFolder, format: Format<T>, follow: boolean, context: SourceContext<FilePosition>) {
    this.#folder = folder;
    this.#format = format;
    this.#follow = follow;
    this.#context = context;
    this.#positions = new Map([...(context.restored ?? [])].filter(([key]) => this.#owns(key)));
  }

  async read(): Promise<Batch<T>[] | undefined> {
    if (!this.#hasReported) {
      this.#hasReported = true;
      const changes = await this.#list();
      const changed = new Set(changes.map(({ split }) => split));
      const others = [...this.#positions].filter(([key]) => !changed.has(key));
      return [...others.map(([key, position]) => report<T>(key, position)), ...changes];
    }
    if (this.#queue.length > 0) return [await this.#readFrom(this.#queue.at(-1)!)];
    if (!this.#follow) return undefined;
    const wait = this.#nextListing - performance.now();
    await sleep(Math.min(Math.max(wait, 0), MAX_WAIT_MS));
    return wait > MAX_WAIT_MS ? [] : this.#list();
  }

  #owns(key: string): boolean {
    return ownerOf(key, this.#context.parallelism) === this.#context.workerIndex;
  }

  /** Queues the files that are new, unfinished or changed, and reports them and those that are forgotten. */
  async #list(): Promise<Batch<T>[]> {
    const started = performance.now();
    const listed = new Map((await this.#folder.list()).map(({ key, version }) => [key, version]));
    const forgotten: string[] = [];
    const waiting = [...listed.keys()].filter((key) => !this.#positions.has(key) && this.#owns(key));
    for (const [key, { finished, version }] of this.#positions) {
      if (!finished || (listed.get(key) ?? version) !== version) waiting.push(key);
      else if (this.#follow && !listed.has(key)) forgotten.push(key);
    }
    for (const key of forgotten) this.#positions.delete(key);
    for (const key of waiting) this.#positions.set(key, this.#positions.get(key) ?? UNREAD);
    this.#queue = waiting.sort().toReversed();
    const now = performance.now();
    this.#nextListing = now + Math.max(this.#folder.pollMs, (now - started) * PAUSE_PER_LISTING);
    return [
      ...forgotten.map((key) => report<T>(key, null)),
      ...waiting.map((key): Batch<T> => ({ ...report<T>(key, this.#positions.get(key)!), status: 'behind' })),
    ];
  }

  async #readFrom(key: string): Promise<Batch<T>> {
    const batch = await this.#nextBatch(key, this.#positions.get(key)!);
    if (batch.position) this.#positions.set(key, batch.position);
    else this.#positions.delete(key);
    if (batch.status === 'finished') {
      this.#queue.pop();
      this.#cursor = undefined;
    }
    return batch;
  }

  async #nextBatch(key: string, position: FilePosition): Promise<Batch<T>> {
    if (!this.#cursor) {
      const file = await this.#folder.store.stat(key);
      if (!file) return this.#reportMissing(key, position);
      this.#cursor = new FileCursor(this.#folder, file, position, this.#format, this.#context.passesUnreadable);
    }
    try {
      return await this.#cursor.next();
    } catch (error) {
      if (!(error instanceof FileReplacedError && this.#follow && position.finished)) throw error;
      // The same as if a listing had fallen between the old file's removal and the new one's arrival.
      this.#context.log.warn(
        `${this.#folder.path}/${key} was replaced after it had been read: reading it as a new file`,
      );
      this.#cursor = undefined;
      return report(key, UNREAD);
    }
  }

  #reportMissing(key: string, { offset, lines, finished }: FilePosition): Batch<T> {
    const path = `${this.#folder.path}/${key}`;
    if (offset > 0 && !finished) {
      throw new Error(`${path} is gone, and the job had read only its first ${lines} lines: put the file back`);
    }
    if (!finished) this.#context.log.warn(`${path} was removed before any of it had been read`);
    return report(key, null);
  }
}

export function filesSource<T = unknown>(options: FilesSourceOptions<T>): Source<T, FilePosition> {
  checkOptions('files.source', options, ['follow', 'format', 'deadLetter']);
  const { path, follow = false, deadLetter } = options;
  // A param is text, and 'false' would count as true.
  if (typeof follow !== 'boolean')
    throw new TypeError(`files.source: follow must be true or false, and not ${inspect(follow)}`);
  const format = lineFormat('files.source', options.format);
  return {
    kind: 'files',
    deadLetter,
    bounded: !follow,
    expectsSplits: follow,
    async check(context) {
      await openInputFolder(path, follow, context);
    },
    async open(context) {
      return new FilesReader(await openInputFolder(path, follow, context), format, follow, context);
    },
  };
}
