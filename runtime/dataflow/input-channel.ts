import type { ByteWriter } from '../codec/bytes.ts';
import type { Key } from '../codec/key-codec.ts';
import { Batch, decodeBatch, encodeItem } from './batch.ts';
import type { Edge } from './graph.ts';
import type { InputProgress } from './input-progress.ts';
import { BARRIER, type Delivery } from './transport.ts';

/** What one worker has sent on one edge and a task has not yet processed. */
export class InputChannel implements InputProgress {
  readonly edge: Edge;
  watermark = Number.NEGATIVE_INFINITY;
  idle = false;
  loaded = false;
  ended = false;
  /** Whether everything before the current checkpoint's barrier has been processed. */
  atBarrier = false;
  /** The next item of `head()`. */
  position = 0;
  /** How many records have been taken from it. */
  records = 0;
  private queue: Delivery[] = [];
  private readonly keyOf: ((record: unknown) => Key) | undefined;
  private readonly acknowledge: () => void;
  private capture: { out: ByteWriter; done(): void } | undefined;

  constructor(edge: Edge, acknowledge: () => void) {
    this.edge = edge;
    this.keyOf = edge.routing.type === 'keyed' ? edge.routing.keyOf : undefined;
    this.acknowledge = acknowledge;
  }

  get isEmpty(): boolean {
    return this.queue.length === 0;
  }

  receive(delivery: Delivery): void {
    const { capture } = this;
    if (capture !== undefined && delivery === BARRIER) {
      this.capture = undefined;
      capture.done();
      return;
    }
    if (capture !== undefined && delivery !== BARRIER) record(capture.out, delivery, 0);
    this.queue.push(delivery);
  }

  /** The batch to work on, if there is one. Past a barrier there is none, unless `throughBarrier` is set. */
  head(throughBarrier: boolean): Batch | undefined {
    const { queue } = this;
    if (queue[0] === BARRIER) {
      queue.shift();
      this.atBarrier = true;
    }
    const first = queue[0];
    if (first === undefined || first === BARRIER || (this.atBarrier && !throughBarrier)) return undefined;
    queue[0] = first instanceof Batch ? first : decodeBatch(first, this.keyOf);
    return queue[0];
  }

  finishHead(): void {
    this.queue.shift();
    this.position = 0;
    this.acknowledge();
  }

  /** For an unaligned checkpoint: copies all that is ahead of the barrier, whether it is here or still to come. */
  overtake(out: ByteWriter): Promise<void> {
    if (this.atBarrier) return Promise.resolve();
    for (const [index, delivery] of this.queue.entries()) {
      if (delivery === BARRIER) {
        this.queue = this.queue.toSpliced(index, 1);
        return Promise.resolve();
      }
      record(out, delivery, index === 0 ? this.position : 0);
    }
    return new Promise((done) => {
      this.capture = { out, done };
    });
  }
}

function record(out: ByteWriter, delivery: Batch | Buffer, from: number): void {
  if (!(delivery instanceof Batch)) {
    out.append(delivery);
    return;
  }
  for (let i = from; i < delivery.length; i++)
    encodeItem(out, delivery.kinds[i]!, delivery.values[i], delivery.times[i]!);
}
