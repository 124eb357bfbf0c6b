import { json } from '../formats/json.ts';
import type { RowKind, Sink, SinkWriter } from '../sdk/connector.ts';

/** A pipe takes this much in one piece, so lines of workers that share it do not run into each other. */
const ATOMIC_BYTES = 4096;

class PrintWriter implements SinkWriter<unknown> {
  private chunks: string[] = [];
  private lastChunkBytes = 0;
  private written: Promise<void> = Promise.resolve();

  write(record: unknown, _timestamp: number, kind: RowKind): void {
    const line = `${json.encode(kind === '+I' ? record : { kind, record })}\n`;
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
      for (const chunk of chunks) await writeOut(chunk);
    });
    return this.written;
  }

  /** No checkpoint completes before its lines are out. */
  async prepare(): Promise<undefined> {
    await this.flush();
  }
}

function writeOut(text: string): Promise<void> {
  return new Promise((resolve, reject) => process.stdout.write(text, (error) => (error ? reject(error) : resolve())));
}

/** Writes JSON Lines to standard output at once, so a restart repeats what followed the last checkpoint. */
export function print<T = unknown>(): Sink<T> {
  return {
    kind: 'print',
    async open() {
      // The failed write reports it, with the sink's name.
      process.stdout.on('error', () => {});
      return new PrintWriter();
    },
  };
}
