import { type Cluster, topicsOf } from './cluster.ts';
import { hasCode, KafkaError } from './errors.ts';
import { fetchFromLeader } from './fetch.ts';
import { lossError, lossesOf } from './losses.ts';
import { splitOf } from './offsets.ts';
import type { PartitionBuffer } from './partition-buffer.ts';
import { Signal } from './signal.ts';

/** Shared by a worker's partitions. Each holds at most its share and one more fetch, of its share or one batch. */
const BUDGET_BYTES = 16 << 20;
const MAX_SHARE_BYTES = 1 << 20;
const MIN_SHARE_BYTES = 32 << 10;
const LONG_POLL_MS = 500;
const SHORT_POLL_MS = 100;

/** Keeps the buffers of a worker's partitions filled, with one fetch at a time to each leader. */
export class Prefetcher {
  /** The one that got data longest ago comes first, since only the first is sure to get an oversized batch. */
  readonly #buffers = new Set<PartitionBuffer>();
  readonly #cluster: Cluster;
  readonly #listener: { fetched(): void; failed(error: unknown): void };
  readonly #served = new Set<number>();
  readonly #room = new Signal();

  constructor(cluster: Cluster, listener: { fetched(): void; failed(error: unknown): void }) {
    this.#cluster = cluster;
    this.#listener = listener;
  }

  add(buffers: readonly PartitionBuffer[]): void {
    for (const buffer of buffers) this.#buffers.add(buffer);
    this.#followLeaders();
  }

  /** Decodes from a buffer, and fetches for it again if that makes room. */
  drain<Result>(buffer: PartitionBuffer, take: () => Result): Result {
    const wasFull = !this.#hasRoom(buffer);
    const result = take();
    if (wasFull && this.#hasRoom(buffer)) this.#room.notify();
    if (buffer.finished) this.#buffers.delete(buffer);
    return result;
  }

  get #share(): number {
    return Math.max(MIN_SHARE_BYTES, Math.min(MAX_SHARE_BYTES, Math.floor(BUDGET_BYTES / this.#buffers.size)));
  }

  #hasRoom(buffer: PartitionBuffer): boolean {
    return buffer.bytes <= this.#share;
  }

  #ledBy(leader: number): PartitionBuffer[] {
    return [...this.#buffers].filter((buffer) => this.#cluster.leader(buffer).id === leader);
  }

  /** Partitions with no leader get a loop too, which retries until they have one or time is up. */
  #followLeaders(): void {
    for (const buffer of this.#buffers) {
      const { id } = this.#cluster.leader(buffer);
      if (this.#served.has(id)) continue;
      this.#served.add(id);
      this.#serve(id).catch((error) => this.#listener.failed(error));
    }
  }

  async #serve(leader: number): Promise<void> {
    for (let led = this.#ledBy(leader); led.length > 0; led = this.#ledBy(leader)) {
      const polled = await this.#cluster.retry(`read ${topicsOf(led)}`, () => this.#fetch(leader));
      const more = this.#ledBy(leader).some((buffer) => buffer.lagging && this.#hasRoom(buffer));
      if (!polled && !more) await this.#room.wait(SHORT_POLL_MS);
    }
    this.#served.delete(leader);
    this.#followLeaders();
  }

  /** Says whether the broker was asked to wait for data. */
  async #fetch(leader: number): Promise<boolean> {
    this.#followLeaders();
    const led = this.#ledBy(leader);
    const doubted = led.filter(
      (buffer) => leader >= 0 && !buffer.finished && buffer.trusted !== this.#cluster.leader(buffer),
    );
    if (doubted.length > 0) {
      await this.#verify(doubted);
      return this.#fetch(leader);
    }
    const wanted = led.filter((buffer) => this.#hasRoom(buffer));
    if (wanted.length === 0) return false;
    // A long poll for quiet partitions would starve a busy one that is full now and empty in a moment.
    const polled = wanted.length === led.length;
    const asked = new Map(
      wanted.map((buffer) => [buffer.split, { buffer, offset: buffer.fetchOffset, from: buffer.trusted }]),
    );
    const answers = await fetchFromLeader(this.#cluster, {
      partitions: wanted.map(({ topic, partition, fetchOffset: offset, largestBatch }) => {
        return { topic, partition, offset, maxBytes: Math.max(this.#share, largestBatch) };
      }),
      isolation: 'READ_COMMITTED',
      maxWaitMs: polled ? LONG_POLL_MS : 0,
    }).catch((error) => {
      for (const buffer of wanted) buffer.markUnreachable();
      throw error;
    });
    let failure: Error | undefined;
    for (const answer of answers) {
      const { buffer, offset, from } = asked.get(splitOf(answer))!;
      // After a leader moved, the new one may have been checked, or have answered, first.
      if (buffer.fetchOffset !== offset || buffer.trusted !== from || buffer.finished) continue;
      if (hasCode(answer.error, 'OFFSET_OUT_OF_RANGE')) {
        // The next attempt finds the cause.
        buffer.trusted = undefined;
        failure ??= new KafkaError(answer.error.message, { retriable: true });
      }
      failure ??= answer.error;
      if (answer.error) buffer.markUnreachable();
      else buffer.accept(answer);
      if (buffer.fetchOffset > offset && this.#buffers.delete(buffer)) this.#buffers.add(buffer);
    }
    this.#listener.fetched();
    if (failure) throw failure;
    return polled;
  }

  async #verify(buffers: readonly PartitionBuffer[]): Promise<void> {
    const leaders = buffers.map((buffer) => this.#cluster.leader(buffer));
    const readings = buffers.map(({ topic, partition, fetchPlace }) => ({ topic, partition, ...fetchPlace }));
    const [loss] = await lossesOf(this.#cluster, readings);
    if (loss) throw lossError(loss);
    for (const [index, buffer] of buffers.entries()) buffer.trusted = leaders[index];
  }
}
