import { json } from '../formats/json.ts';
import type { RowKind, Sink, SinkWriter } from '../sdk/connector.ts';

/** A pipe takes this much in one piece, so lines of workers that share it do not run into each other. */
const ATOMIC_BYTES = 4096;

type LineOf<T> = (record: T, kind: RowKind) => string;

class PrintWriter<T> implements SinkWriter<T> {
  private readonly lineOf: LineOf<T>;
  private readonly stream: NodeJS.WriteStream;
  private chunks: string[] = [];
  private lastChunkBytes = 0;
  private written: Promise<void> = Promise.resolve();

  constructor(lineOf: LineOf<T>, stream: NodeJS.WriteStream) {
    this.lineOf = lineOf;
    this.stream = stream;
  }

  write(record: T, _timestamp: number, kind: RowKind): void {
    const line = `${this.lineOf(record, kind)}\n`;
    const bytes = Buffer.byteLength(line);
    const { chunks } = this;
    if (chunks.length === 0 || this.lastChunkBytes + bytes > ATOMIC_BYTES) {
      chunks.push('');
      this.lastChunkBytes = 0;
    }
    chunks[chunks.length - 1] += line;
    this.lastChunkBytes += bytes;
  }

  flush(): Promise<void> {
    const { chunks } = this;
    this.chunks = [];
    this.written = this.written.then(async () => {
      for (const chunk of chunks) await writeOut(this.stream, chunk);
    });
    return this.written;
  }

  /** No checkpoint completes before its lines are out. */
  async prepare(): Promise<undefined> {
    await this.flush();
  }
}

function writeOut(stream: NodeJS.WriteStream, text: string): Promise<void> {
  return new Promise((resolve, reject) => stream.write(text, (error) => (error ? reject(error) : resolve())));
}

export function printLines<T>(lineOf: LineOf<T>, stream: 'stdout' | 'stderr'): Sink<T> {
  return {
    kind: 'print',
    async open() {
      // The failed write reports it, with the sink's name.
      process[stream].on('error', () => {});
      return new PrintWriter(lineOf, process[stream]);
    },
  };
}

/** Writes JSON Lines to standard output at once, so a restart repeats what followed the last checkpoint. */
export function print<T = unknown>(): Sink<T> {
  return printLines((record, kind) => json.encode(kind === '+I' ? record : { kind, record }), 'stdout');
}
