import type { KeyedState } from '../../state/keyed-state.ts';

/** `[height, last id given out, start, value, start, value, …]`. A leaf's values are ends, and the others' are ids. */
type Node = number[];

const HEIGHT = 0;
const LAST_ID = 1;
const FIRST = 2;
const LONGEST_NODE = FIRST + 2 * 16;

export interface Span {
  start: number;
  end: number;
}

/**
 * The spans of time, none overlapping another, in which the current key has records. State cannot be searched by range,
 * so this is a B-tree of state entries: one entry for most keys, and a few reads for a key with a million spans.
 */
export class SpanIndex {
  private readonly nodes: ReturnType<typeof KeyedState.prototype.namespaced<Node>>;

  constructor(keyed: KeyedState, name: string) {
    this.nodes = keyed.namespaced(name);
  }

  /** In order, the spans that overlap or touch `[from, to]`. */
  touching(from: number, to: number): Span[] {
    const found: Span[] = [];
    const root = this.nodes.get();
    if (root !== undefined) this.collect(root, from, to, found);
    return found.reverse();
  }

  /** Adds a span, or moves the end of the one with this start. */
  put(start: number, end: number): void {
    const root = this.nodes.get();
    if (root === undefined) this.nodes.set(undefined, [0, 0, start, end]);
    else this.nodes.set(undefined, this.insert(root, root, start, end) > LONGEST_NODE ? this.grow(root) : root);
  }

  remove(start: number): void {
    this.removeBelow(undefined, start);
  }

  /** Goes backwards, and tells whether earlier nodes may hold more. */
  private collect(node: Node, from: number, to: number, found: Span[]): boolean {
    for (let at = positionIn(node, to); at >= FIRST; at -= 2) {
      const value = node[at + 1]!;
      if (node[HEIGHT]! > 0) {
        if (!this.collect(this.nodes.get(value)!, from, to, found)) return false;
      } else {
        if (value < from) return false;
        found.push({ start: node[at]!, end: value });
      }
    }
    return true;
  }

  /** Changes the node, which the caller stores, and gives its new length. */
  private insert(root: Node, node: Node, start: number, end: number): number {
    const at = positionIn(node, start);
    if (node[HEIGHT] === 0) {
      if (at >= FIRST && node[at] === start) node[at + 1] = end;
      else node.splice(at + 2, 0, start, end);
      return node.length;
    }
    const id = node[at + 1]!;
    const child = this.nodes.get(id)!;
    if (this.insert(root, child, start, end) > LONGEST_NODE) node.splice(at + 2, 0, ...this.splitOff(root, child));
    this.nodes.set(id, child);
    return node.length;
  }

  private grow(root: Node): Node {
    const later = this.splitOff(root, root);
    const id = root[LAST_ID]! + 1;
    this.nodes.set(id, root);
    return [root[HEIGHT]! + 1, id, root[FIRST]!, id, ...later];
  }

  /** Moves the later half of a node to a new one. */
  private splitOff(root: Node, node: Node): [start: number, id: number] {
    const later = node.splice(FIRST + (LONGEST_NODE - FIRST) / 2);
    const id = ++root[LAST_ID]!;
    this.nodes.set(id, [node[HEIGHT]!, 0, ...later]);
    return [later[0]!, id];
  }

  /** Tells whether the node is gone. Nodes need no merging, since time passes over them and empties each in turn. */
  private removeBelow(id: number | undefined, start: number): boolean {
    const node = this.nodes.get(id);
    if (node === undefined) return true;
    const at = positionIn(node, start);
    const isGone = node[HEIGHT] === 0 ? at >= FIRST && node[at] === start : this.removeBelow(node[at + 1], start);
    if (!isGone) return false;
    node.splice(at, 2);
    if (node.length > FIRST) this.nodes.set(id, node);
    else this.nodes.remove(id);
    return node.length === FIRST;
  }
}

/** Of the last pair that starts at or before `time`. A first child also takes all that is earlier than its start. */
function positionIn(node: Node, time: number): number {
  const least = node[HEIGHT] === 0 ? FIRST - 2 : FIRST;
  let at = node.length - 2;
  while (at > least && node[at]! > time) at -= 2;
  return at;
}
