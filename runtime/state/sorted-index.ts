import type { KeyedState, NamespacedState } from './keyed-state.ts';

/** A leaf holds entries. A branch holds links: the least key below a child, never consulted for the first, and its id. */
type Node = unknown[][];
type Root = [height: number, serials: number, node: Node];
type Cells = NamespacedState<Root | Node>;

const BRANCH_LINKS = 32;

export interface IndexShape<K> {
  /** How many of an entry's first members are its key. `compare` must look at no others. */
  keyWidth: number;
  compare(a: K, b: K): number;
  /** A change rewrites its whole leaf, so large entries want small leaves. */
  leafEntries: number;
  /** Entries expire together with their leaf, this long after its last change. */
  ttlMs?: number;
}

/**
 * For each key of a step, entries in order. State cannot be searched by range, so this is a B+ tree of state entries:
 * a few entries are one read, and a million cost a few reads more.
 */
export class SortedIndex<K extends unknown[], Entry extends [...K, ...unknown[]]> {
  private readonly cells: Cells;
  private readonly shape: IndexShape<K>;

  constructor(keyed: KeyedState, name: string, shape: IndexShape<K>) {
    this.cells = keyed.namespaced(name, { ttl: shape.ttlMs });
    this.shape = shape;
  }

  /** Those of the current key. */
  open(): SortedEntries<K, Entry> {
    return new SortedEntries(this.cells, this.shape as IndexShape<unknown[]>);
  }
}

/** Decodes each node once, however many calls touch it. Changes stay on the heap until `save`. */
export class SortedEntries<K extends unknown[], Entry extends [...K, ...unknown[]]> {
  private readonly cells: Cells;
  private readonly shape: IndexShape<unknown[]>;
  private readonly root: Root;
  private isRootChanged = false;
  private children: Map<number, Node> | undefined;
  private changed: Set<number> | undefined;

  constructor(cells: Cells, shape: IndexShape<unknown[]>) {
    this.cells = cells;
    this.shape = shape;
    this.root = (cells.get() as Root | undefined) ?? [0, 0, []];
  }

  get holdsSeveral(): boolean {
    return this.root[0] > 0 || this.root[2].length > 1;
  }

  /** Grows with each call, for as long as the index is not saved empty. */
  nextSerial(): number {
    this.isRootChanged = true;
    return this.root[1]++;
  }

  /** The first entry, or the first from `from` on. */
  first(from?: K): Entry | undefined {
    return this.find(this.root[2], this.root[0], from, 1, always);
  }

  /** The last entry, or the last up to `to`. */
  last(to?: K): Entry | undefined {
    return this.find(this.root[2], this.root[0], to, -1, always);
  }

  /** Goes through the entries from `from` on, and stops at the first that `isIt` accepts. */
  ascend(from: K | undefined, isIt: (entry: Entry) => boolean): Entry | undefined {
    return this.find(this.root[2], this.root[0], from, 1, isIt);
  }

  descend(to: K | undefined, isIt: (entry: Entry) => boolean): Entry | undefined {
    return this.find(this.root[2], this.root[0], to, -1, isIt);
  }

  /** Replaces the entry with the same key, if there is one. */
  put(entry: Entry): void {
    const { root } = this;
    if (this.insert(root[2], root[0], entry)) this.isRootChanged = true;
    const sibling = this.split(root[2], root[0], entry);
    if (sibling === undefined) return;
    root[0]++;
    root[2] = [this.adopt(root[2]), sibling];
  }

  remove(key: K | Entry): void {
    const { root } = this;
    if (!this.removeBelow(root[2], root[0], key)) return;
    this.isRootChanged = true;
    while (root[0] > 0 && root[2].length === 1) {
      const link = root[2][0]!;
      root[2] = this.child(link, root[0]--);
      this.children!.set(idOf(link), []);
      this.touch(link);
    }
    if (root[2].length === 0) root[0] = 0;
  }

  save(): void {
    const { cells, root } = this;
    for (const id of this.changed ?? NONE) {
      const node = this.children!.get(id)!;
      if (node.length > 0) cells.set(id, node);
      else cells.remove(id);
    }
    if (!this.isRootChanged) return;
    if (root[2].length > 0) cells.set(undefined, root);
    else cells.remove();
  }

  private find(
    node: Node,
    height: number,
    bound: K | undefined,
    step: 1 | -1,
    isIt: (entry: Entry) => boolean,
  ): Entry | undefined {
    let at = step > 0 ? 0 : node.length - 1;
    if (bound !== undefined) {
      at = this.floorIn(node, height, bound);
      if (height === 0 && step > 0 && !this.hasKeyAt(node, at, bound)) at++;
    }
    for (let rest: K | undefined = bound; at >= 0 && at < node.length; at += step, rest = undefined) {
      const entry = node[at] as Entry;
      if (height > 0) {
        const found = this.find(this.child(entry, height), height - 1, rest, step, isIt);
        if (found !== undefined) return found;
      } else if (isIt(entry)) {
        return entry;
      }
    }
    return undefined;
  }

  /** Tells whether the node must be stored again. Under a TTL it must, so that it outlives its children. */
  private insert(node: Node, height: number, entry: Entry): boolean {
    const at = this.floorIn(node, height, entry);
    if (height === 0) {
      if (this.hasKeyAt(node, at, entry)) node[at] = entry;
      else if (at === node.length - 1) node.push(entry);
      else node.splice(at + 1, 0, entry);
      return true;
    }
    const child = this.child(node[at]!, height);
    if (this.insert(child, height - 1, entry)) this.touch(node[at]!);
    const sibling = this.split(child, height - 1, entry);
    if (sibling !== undefined) node.splice(at + 1, 0, sibling);
    return sibling !== undefined || this.shape.ttlMs !== undefined;
  }

  /** As `insert`. Nodes are never merged: one goes when it is empty. */
  private removeBelow(node: Node, height: number, key: unknown[]): boolean {
    const at = this.floorIn(node, height, key);
    if (height > 0) {
      const child = this.child(node[at]!, height);
      if (!this.removeBelow(child, height - 1, key)) return false;
      this.touch(node[at]!);
      if (child.length > 0) return this.shape.ttlMs !== undefined;
    } else if (!this.hasKeyAt(node, at, key)) {
      return false;
    }
    if (at === 0) node.shift();
    else node.splice(at, 1);
    return true;
  }

  /** Entries that come in order leave full nodes behind. */
  private split(node: Node, height: number, added: Entry): unknown[] | undefined {
    if (node.length <= (height === 0 ? this.shape.leafEntries : BRANCH_LINKS)) return undefined;
    return this.adopt(node.splice(this.hasKeyAt(node, node.length - 1, added) ? -1 : node.length >> 1));
  }

  /** Makes the node a child, and gives the link to it. */
  private adopt(node: Node): unknown[] {
    const link = this.newLink(node[0]!);
    this.children ??= new Map();
    this.children.set(idOf(link), node);
    this.touch(link);
    return link;
  }

  private newLink(key: unknown[]): unknown[] {
    return [...key.slice(0, this.shape.keyWidth), this.nextSerial()];
  }

  /** An expired node reads as one without entries. */
  private child(link: unknown[], parentHeight: number): Node {
    const id = idOf(link);
    this.children ??= new Map();
    let node = this.children.get(id);
    if (node === undefined) {
      node = (this.cells.get(id) as Node | undefined) ?? (parentHeight === 1 ? [] : [this.newLink(link)]);
      this.children.set(id, node);
    }
    return node;
  }

  private touch(link: unknown[]): void {
    this.changed ??= new Set();
    this.changed.add(idOf(link));
  }

  private hasKeyAt(node: Node, at: number, key: unknown[]): boolean {
    return at >= 0 && this.shape.compare(node[at]!, key) === 0;
  }

  /** Of the last member that is not after `key`. A first child also takes all that is before its link. */
  private floorIn(node: Node, height: number, key: unknown[]): number {
    let low = height === 0 ? -1 : 0;
    let high = node.length - 1;
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.shape.compare(node[middle]!, key) <= 0) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}

const NONE: readonly number[] = [];

function idOf(link: unknown[]): number {
  return link[link.length - 1] as number;
}

function always(): boolean {
  return true;
}
