import type { EdgeShape, NodeShape } from '../../api/diagnostics.ts';
import { type Graph, type GraphNode, isFused } from '../dataflow/graph.ts';

export interface GraphShape {
  nodes: NodeShape[];
  edges: EdgeShape[];
}

/** A job's graph as plain data. */
export function shapeOf(graph: Graph): GraphShape {
  const taskOf = (node: GraphNode): GraphNode => (isFused(node) ? taskOf(node.inputs[0]!.from.node) : node);
  return {
    nodes: graph.nodes.map((node) => ({
      id: graph.idOf(node),
      name: node.name,
      type: node.type,
      task: graph.idOf(taskOf(node)),
      ...(node.type === 'source' && { connector: node.source.kind, hasEventTime: node.eventTime !== undefined }),
      ...(node.type === 'sink' && { connector: node.sink.kind }),
    })),
    edges: graph.nodes.flatMap((node) =>
      node.inputs.map(({ from, routing }) => ({
        from: graph.idOf(from.node),
        to: graph.idOf(node),
        routing: routing.type,
        tag: from.tag,
      })),
    ),
  };
}

/** The ids of the given nodes and of all that their records reach. Edges are in the order of their consumers. */
export function downstreamOf(edges: readonly EdgeShape[], ids: readonly string[]): Set<string> {
  const reached = new Set(ids);
  for (const { from, to } of edges) if (reached.has(from)) reached.add(to);
  return reached;
}
