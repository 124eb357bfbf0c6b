import type { RowKind, SinkWriter } from '../sdk/connector.ts';
import type { SinkNode } from './graph.ts';
import type { Output } from './operator.ts';
import { StepError } from './step-error.ts';
import { Stopwatch } from './stopwatch.ts';
import type { Exit } from './task.ts';

/** Hands a task's records to a sink's writer, and holds the task back while the writer is busy. */
export class SinkExit implements Output, Exit {
  readonly node: SinkNode;
  writer!: SinkWriter<unknown>;
  blocked = false;
  recordsIn = 0;
  /** The time that the writer has been busy. */
  readonly waiting = new Stopwatch();
  private flushedUpTo = 0;
  private readonly host: { wake(): void; fail(error: unknown): void };

  constructor(node: SinkNode, host: { wake(): void; fail(error: unknown): void }) {
    this.node = node;
    this.host = host;
  }

  push(value: unknown, timestamp: number, kind: RowKind): void {
    this.recordsIn++;
    try {
      this.writer.write(value, timestamp, kind);
    } catch (error) {
      throw new StepError(`sink "${this.node.name}"`, error);
    }
  }

  watermark(time: number): void {
    this.writer.watermark?.(time);
  }

  flush(): void {
    if (this.blocked || this.flushedUpTo === this.recordsIn) return;
    this.flushedUpTo = this.recordsIn;
    const busy = this.writer.flush?.();
    if (busy === undefined) return;
    this.blocked = true;
    this.waiting.set(true, performance.now());
    busy.then(
      () => {
        this.blocked = false;
        this.waiting.set(false, performance.now());
        this.host.wake();
      },
      (error: unknown) => this.host.fail(new StepError(`sink "${this.node.name}"`, error)),
    );
  }
}
