/** The job's steps, laid out from left to right. */
import { Graph, layout } from '@dagrejs/dagre';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { EdgeFigures, JobDiagnostics, NodeFigures } from '../../api/diagnostics.ts';
import { bytes, count, percent, rate } from './format.ts';
import { Card, Empty } from './parts.tsx';

const WIDTH = 172;
const HEIGHT = 104;
const PADDING = 12;
const LEVEL_RUN = 54;
const BAR_WIDTH = 58;
const LONGEST_NAME = 19;
/** A graph that would have to shrink more to fit scrolls instead. */
const LEAST_SCALE = 0.7;
const HELD_BACK = 0.5;

interface Point {
  x: number;
  y: number;
}

interface Layout {
  width: number;
  height: number;
  centres: Map<string, Point>;
  /** By the edge's position: where it crosses the ranks between its ends. */
  bends: Point[][];
}

function layOut({ nodes, edges }: JobDiagnostics['graph']): Layout {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ rankdir: 'LR', ranksep: 92, nodesep: 18, marginx: 4, marginy: 4 });
  // Positions stand in for the ids, which are users' text.
  const keyOf = (id: string): string => `n${nodes.findIndex((node) => node.id === id)}`;
  for (const { id } of nodes) graph.setNode(keyOf(id), { width: WIDTH, height: HEIGHT });
  const links = edges.map(({ from, to }, index) => ({ v: keyOf(from), w: keyOf(to), name: `e${index}` }));
  for (const link of links) graph.setEdge(link, {});
  layout(graph);
  const { width, height } = graph.graph();
  const centres = new Map(nodes.map(({ id }): [string, Point] => [id, graph.node(keyOf(id))]));
  return { width, height, centres, bends: links.map((link) => graph.edge(link).points.slice(2, -2)) };
}

/** It turns early and arrives level, which leaves room for its labels. */
function Edge({ edge, points, isHeld }: { edge: EdgeFigures; points: Point[]; isHeld: boolean }): VNode {
  const [start, end] = [points[0]!, points.at(-1)!];
  const course = [...points.slice(0, -1), { x: end.x - LEVEL_RUN, y: end.y }];
  const curves = course.slice(1).map((to, index) => {
    const middle = (course[index]!.x + to.x) / 2;
    return `C${middle},${course[index]!.y} ${middle},${to.y} ${to.x},${to.y}`;
  });
  const path = `M${start.x},${start.y} ${curves.join(' ')} H${end.x}`;
  const kind = edge.tag ?? (edge.routing === 'forward' ? undefined : edge.routing);
  return (
    <g class={`edge ${isHeld ? 'warn' : ''}`}>
      <path d={path} class="bed" />
      {!!edge.recordsPerSecond && <path d={path} class="flow" />}
      <path d={`M${end.x - 7},${end.y - 5} l7,5 l-7,5z`} class="head" />
      <text x={end.x - 10} y={end.y - 8}>
        {edge.recordsPerSecond === undefined ? '' : rate(edge.recordsPerSecond)}
      </text>
      <text x={end.x - 10} y={end.y + 17} class="minor">
        {kind}
      </text>
    </g>
  );
}

function Bar({ label, share, y, kind }: { label: string; share: number; y: number; kind: string }): VNode {
  const x = WIDTH - PADDING - 30 - BAR_WIDTH;
  return (
    <g class={kind}>
      <text x={PADDING} y={y + 6} class="minor">
        {label}
      </text>
      <rect x={x} y={y} width={BAR_WIDTH} height={5} rx={2.5} class="track" />
      <rect x={x} y={y} width={BAR_WIDTH * Math.min(share, 1)} height={5} rx={2.5} class="fill" />
      <text x={WIDTH - PADDING} y={y + 6} class="minor end">
        {percent(share)}
      </text>
    </g>
  );
}

function detailOf({ stateBytes, backlog, records, lateRecords }: NodeFigures): string {
  if (stateBytes > 0) return `${bytes(stateBytes)} state${lateRecords ? `, ${count(lateRecords)} late` : ''}`;
  if (backlog) return `${count(backlog)} waiting`;
  return records === undefined ? 'fused' : `${count(records)} records`;
}

function Node({ node, centre, isBlamed }: { node: NodeFigures; centre: Point; isBlamed: boolean }): VNode {
  const { name, type, connector } = node;
  return (
    <g
      class={`node ${type} ${isBlamed ? 'blamed' : ''}`}
      transform={`translate(${centre.x - WIDTH / 2} ${centre.y - HEIGHT / 2})`}
    >
      <title>{name}</title>
      <rect width={WIDTH} height={HEIGHT} rx={10} class="box" />
      <text x={PADDING} y={19} class="kind">
        {connector ? `${connector} ${type}` : type}
      </text>
      <text x={PADDING} y={37} class="name">
        {name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name}
      </text>
      <text x={PADDING} y={54} class="minor">
        {detailOf(node)}
      </text>
      <Bar label="busy" share={node.busy} y={69} kind="busy" />
      <Bar label="held back" share={node.backPressured} y={85} kind="held" />
    </g>
  );
}

function Drawing({ graph, findings }: JobDiagnostics): VNode {
  const shape = JSON.stringify([graph.nodes.map(({ id }) => id), graph.edges.map(({ from, to }) => [from, to])]);
  const { width, height, centres, bends } = useMemo(() => layOut(graph), [shape]);
  const exitOf = ({ from }: EdgeFigures): Point => ({ x: centres.get(from)!.x + WIDTH / 2, y: centres.get(from)!.y });
  /** Several inputs arrive one above the other. */
  const entryOf = (edge: EdgeFigures): Point => {
    const heightOf = ({ from }: EdgeFigures): number => centres.get(from)!.y;
    const inputs = graph.edges.filter(({ to }) => to === edge.to).sort((a, b) => heightOf(a) - heightOf(b));
    const { x, y } = centres.get(edge.to)!;
    return { x: x - WIDTH / 2, y: y + HEIGHT * ((inputs.indexOf(edge) + 0.5) / inputs.length - 0.5) };
  };
  return (
    <div class="scroll">
      <svg
        class="graph"
        viewBox={`0 0 ${width} ${height}`}
        style={{ maxWidth: `${width}px`, minWidth: `${width * LEAST_SCALE}px` }}
        role="img"
        aria-label="The steps of the job"
      >
        {graph.edges.map((edge, index) => (
          <Edge
            edge={edge}
            points={[exitOf(edge), ...bends[index]!, entryOf(edge)]}
            isHeld={graph.nodes.find(({ id }) => id === edge.from)!.backPressured >= HELD_BACK}
          />
        ))}
        {graph.nodes.map((node) => (
          <Node node={node} centre={centres.get(node.id)!} isBlamed={findings.some(({ step }) => step === node.id)} />
        ))}
      </svg>
    </div>
  );
}

export function JobGraph(job: JobDiagnostics): VNode {
  return (
    <Card title="Job graph" note="Held back is the time spent waiting for the next step" width="wide">
      {job.graph.nodes.length > 0 ? <Drawing {...job} /> : <Empty>The workers have not loaded the job yet.</Empty>}
    </Card>
  );
}
