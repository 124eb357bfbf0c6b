import type { Key, KeyPart } from '../../codec/key-codec.ts';
import { roughSize } from '../../codec/plain-data.ts';
import { releasing } from '../../dataflow/origins.ts';
import type { Row } from '../types.ts';

/** These bound the heap that a batch takes, and how long its release keeps other work waiting. */
const MOST_KEYS = 8192;
const MOST_WEIGHT = 65_536;
const BYTES_PER_WEIGHT = 16;

/** A tree of keys, part by part, which spares encoding them. SQL holds equal values alike, so they compare as they are. */
export class KeyNode<Pending> {
  pending: Pending | undefined = undefined;
  private firstPart: KeyPart | undefined = undefined;
  private first: KeyNode<Pending> | undefined = undefined;
  private others: Map<KeyPart, KeyNode<Pending>> | undefined = undefined;

  find(key: Key): KeyNode<Pending> | undefined {
    let node: KeyNode<Pending> | undefined = this;
    for (const part of typeof key === 'object' ? key : [key])
      node = part === node?.firstPart ? node.first : node?.others?.get(part);
    return node;
  }

  make(key: Key): KeyNode<Pending> {
    if (typeof key !== 'object') return this.child(key);
    let node: KeyNode<Pending> = this;
    for (let i = 0; i < key.length; i++) node = node.child(key[i]!);
    return node;
  }

  private child(part: KeyPart): KeyNode<Pending> {
    if (this.first === undefined) {
      this.firstPart = part;
      this.first = new KeyNode();
    }
    if (part === this.firstPart) return this.first;
    this.others ??= new Map();
    let child = this.others.get(part);
    if (child === undefined) {
      child = new KeyNode();
      this.others.set(part, child);
    }
    return child;
  }
}

export function weightOf(row: Row): number {
  let bytes = 2 * BYTES_PER_WEIGHT;
  for (let i = 0; i < row.length; i++) bytes += roughSize(row[i]);
  return Math.ceil(bytes / BYTES_PER_WEIGHT);
}

/** What a step has gathered on the heap for each key, so that it touches state once for many rows. */
export class MiniBatch<Pending> {
  private root = new KeyNode<Pending>();
  private latest = this.root;
  private all: Pending[] = [];
  private weight = 0;
  private readonly finish: (pending: Pending) => void;

  constructor(finish: (pending: Pending) => void) {
    this.finish = finish;
  }

  get isEmpty(): boolean {
    return this.all.length === 0;
  }

  get(key: Key): Pending | undefined {
    this.latest = this.root.make(key);
    return this.latest.pending;
  }

  /** For the key for which `get` has just found nothing. */
  begin(pending: Pending): Pending {
    this.latest.pending = pending;
    this.all.push(pending);
    return pending;
  }

  /** Call after each addition, with about how many values it has put on the heap. It may release the batch. */
  grew(weight: number): void {
    this.weight += weight;
    if (this.all.length >= MOST_KEYS || this.weight >= MOST_WEIGHT) this.release();
  }

  release(): void {
    const { all } = this;
    if (all.length === 0) return;
    this.root = new KeyNode();
    this.latest = this.root;
    this.all = [];
    this.weight = 0;
    releasing(() => {
      for (const pending of all) this.finish(pending);
    });
  }
}

export abstract class BatchingStep<Pending> {
  protected readonly batch = new MiniBatch<Pending>((pending) => this.finish(pending));

  protected abstract finish(pending: Pending): void;

  get isBatching(): boolean {
    return !this.batch.isEmpty;
  }

  release(): void {
    this.batch.release();
  }
}
