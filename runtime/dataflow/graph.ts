/** A job as a directed acyclic graph. The job API builds it, and every worker runs one slice of each node. */
import type { Key } from '../codec/key-codec.ts';
import type { Sink, Source } from '../sdk/connector.ts';
import type { Operator, StepContext } from './operator.ts';

/** One output of a node: its main one, or the side output with this tag. */
export interface Outlet {
  node: GraphNode;
  tag?: string;
}

export type Routing = { type: 'forward' } | { type: 'broadcast' } | { type: 'keyed'; keyOf(record: unknown): Key };

export interface Edge {
  from: Outlet;
  routing: Routing;
  /** Which input of the consumer this is. The edges of a union share a port. */
  port: number;
}

export interface EventTime {
  timestampOf(record: unknown): number;
  /** The watermark that follows a record with this timestamp, if any. */
  watermarkAfter(record: unknown, timestamp: number): number | undefined;
  idleAfterMs?: number;
  maxDriftMs?: number;
}

/** What limits the size of a step's state. */
export interface StateBound {
  bounded: boolean;
  why: string;
  /** For unbounded state: what to write instead. */
  alternatives?: string[];
}

interface Common {
  /** Sources, sinks and steps with state have one. */
  uid?: string;
  /** For people. */
  name: string;
  /** What it does, for `weir explain`. */
  summary?: string;
  /** Absent where the step has no state, or only the job's own code knows. */
  bound?: StateBound;
  inputs: Edge[];
}

export interface SourceNode extends Common {
  type: 'source';
  uid: string;
  source: Source<unknown>;
  eventTime?: EventTime;
}

export interface StepNode extends Common {
  type: 'step';
  /** It passes its input on untouched, so its output is no more shared with the job's code than its input was. */
  passesThrough?: boolean;
  /** Neither it nor any step behind it changes a record, so it needs no copy of its own where a stream forks. */
  readsOnly?: boolean;
  /** Gives the step a queue of its own even where it could be fused, as `Operator.ready` needs. */
  queued?: boolean;
  create(context: StepContext): Operator;
}

export interface SinkNode extends Common {
  type: 'sink';
  uid: string;
  sink: Sink<unknown>;
}

export type GraphNode = SourceNode | StepNode | SinkNode;

export class Graph {
  /** Each node comes after its inputs. */
  readonly nodes: GraphNode[] = [];

  add<Node extends GraphNode>(node: Node): Node {
    if (node.uid !== undefined && this.nodes.some((other) => other.uid === node.uid)) {
      throw new Error(`two steps have the uid "${node.uid}": each source, stateful step and sink needs its own`);
    }
    this.nodes.push(node);
    return node;
  }

  /** A name that checkpoints can use. Without a uid it holds only while the job keeps its shape. */
  idOf(node: GraphNode): string {
    return node.uid ?? `#${this.nodes.indexOf(node)}`;
  }
}

/** Whether the node is called directly by its one input, rather than through a queue. */
export function isFused(node: GraphNode): boolean {
  if (node.type === 'step' && node.queued) return false;
  return node.inputs.length === 1 && node.inputs[0]!.routing.type === 'forward';
}
