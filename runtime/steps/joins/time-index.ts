import type { KeyedState } from '../../state/keyed-state.ts';
import type { StateCells } from '../../state/state-cells.ts';

/** `serial` grows in order of arrival for as long as the key's index is not empty. */
export type Timed<T> = [time: number, serial: number, item: T];
/** The earliest time below a child, and the child's id. The time of a node's first child is never consulted. */
type Link = [time: number, id: number];
type Node<T> = Timed<T>[] | Link[];
type Root<T> = [height: number, serials: number, node: Node<T>];

/** A change rewrites its whole leaf, so leaves are small. */
const LEAF_ENTRIES = 8;
const BRANCH_ENTRIES = 32;

/** The most entries that a step takes out in one call, so that it can pause in between. */
export const SLICE = 256;

/**
 * The current key's items, ordered by time and then by arrival. It is a B+ tree in keyed state: a few items are one
 * entry, a million cost a few reads more, and nothing needs a scan of RocksDB. Items leave only from the front.
 */
export class TimeIndex<T> {
  private readonly cells: Pick<StateCells<Root<T> | Node<T>>, 'get' | 'set' | 'remove'>;

  /** `readAhead` is for an index that most records consult. */
  constructor(keyed: KeyedState, name: string, readAhead: boolean) {
    this.cells = keyed.namespaced(name, undefined, readAhead);
  }

  /** Tells whether the item is now the first. */
  add(time: number, item: T): boolean {
    const root = this.root() ?? [0, 0, []];
    const [height, serial, node] = root;
    root[1]++;
    const isFirst = this.insert(root, node, height, [time, serial, item]);
    const sibling = this.split(root, node, height, time);
    if (sibling !== undefined) {
      root[0]++;
      root[2] = [this.create(root, node), sibling];
    }
    this.cells.set(undefined, root);
    return isFirst;
  }

  /** Visits the entries from `from` to `to`, inclusive. A visitor that has changed its entry's item returns true. */
  visit(from: number, to: number, visitor: (entry: Timed<T>) => boolean): void {
    const root = this.root();
    if (root === undefined) return;
    const walk = (node: Node<T>, height: number): boolean => {
      let changed = false;
      for (let at = 0; at < node.length; at++) {
        const entry = node[at]!;
        if (height === 0) {
          if (entry[0] >= from && entry[0] <= to && visitor(entry as Timed<T>)) changed = true;
        } else if ((at === 0 || entry[0] <= to) && (at === node.length - 1 || node[at + 1]![0] >= from)) {
          const child = this.child(entry);
          if (walk(child, height - 1)) this.cells.set(entry[1], child);
        }
      }
      return changed;
    };
    if (walk(root[2], root[0])) this.cells.set(undefined, root);
  }

  /** The last entry at or before `time`. */
  floor(time: number): Timed<T> | undefined {
    const root = this.root();
    if (root === undefined) return undefined;
    let node = root[2];
    for (let height = root[0]; height > 0; height--) node = this.child(node[Math.max(after(node, time) - 1, 0)]!);
    return node[after(node, time) - 1] as Timed<T> | undefined;
  }

  /** Removes a slice of the entries that come before `floor(time)`, and tells whether there may be more. */
  dropBeforeFloor(time: number): boolean {
    const root = this.root();
    if (root === undefined || (root[0] === 0 && after(root[2], time) <= 1)) return false;
    const floor = this.floor(time);
    return floor !== undefined && this.take(([, serial]) => serial !== floor[1]).taken.length === SLICE;
  }

  /** Removes up to `SLICE` entries from the front while they are due. `next` is the first that remains. */
  take(isDue: (entry: Timed<T>) => boolean): { taken: Timed<T>[]; next: Timed<T> | undefined } {
    const taken: Timed<T>[] = [];
    let next: Timed<T> | undefined;
    const root = this.root();
    if (root === undefined) return { taken, next };
    const trim = (node: Node<T>, height: number): boolean => {
      const before = node.length;
      while (node.length > 0 && next === undefined) {
        const first = node[0]!;
        if (height > 0) {
          const child = this.child(first);
          const changed = trim(child, height - 1);
          if (child.length === 0) this.cells.remove(node.shift()![1]);
          else if (changed) this.cells.set(first[1], child);
        } else if (taken.length < SLICE && isDue(first as Timed<T>)) {
          taken.push(node.shift() as Timed<T>);
        } else {
          next = first as Timed<T>;
        }
      }
      return node.length < before;
    };
    if (trim(root[2], root[0])) this.shrink(root);
    return { taken, next };
  }

  private root(): Root<T> | undefined {
    return this.cells.get() as Root<T> | undefined;
  }

  private child(link: Link | Timed<T>): Node<T> {
    return this.cells.get(link[1]) as Node<T>;
  }

  /** The caller stores `node`, which may have grown too large. */
  private insert(root: Root<T>, node: Node<T>, height: number, entry: Timed<T>): boolean {
    const position = after(node, entry[0]);
    if (height === 0) {
      (node as Timed<T>[]).splice(position, 0, entry);
      return position === 0;
    }
    const at = Math.max(position - 1, 0);
    const child = this.child(node[at]!);
    const size = child.length;
    const isFirst = this.insert(root, child, height - 1, entry);
    const changed = child.length > size;
    const sibling = this.split(root, child, height - 1, entry[0]);
    if (changed) this.cells.set(node[at]![1], child);
    if (sibling !== undefined) (node as Link[]).splice(at + 1, 0, sibling);
    return isFirst && at === 0;
  }

  /** Items that come in order of time leave full nodes behind. */
  private split(root: Root<T>, node: Node<T>, height: number, added: number): Link | undefined {
    if (node.length <= (height === 0 ? LEAF_ENTRIES : BRANCH_ENTRIES)) return undefined;
    return this.create(root, node.splice(node.at(-1)![0] === added ? -1 : node.length >> 1) as Node<T>);
  }

  private create(root: Root<T>, node: Node<T>): Link {
    const id = root[1]++;
    this.cells.set(id, node);
    return [node[0]![0], id];
  }

  private shrink(root: Root<T>): void {
    while (root[0] > 0 && root[2].length === 1) {
      const link = root[2][0]!;
      root[0]--;
      root[2] = this.child(link);
      this.cells.remove(link[1]);
    }
    if (root[2].length === 0) this.cells.remove();
    else this.cells.set(undefined, root);
  }
}

/** The position behind the last entry that is at or before `time`. */
function after(node: Node<unknown>, time: number): number {
  let at = node.length;
  while (at > 0 && node[at - 1]![0] > time) at--;
  return at;
}
