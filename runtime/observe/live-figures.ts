/** Turns two readings of each worker into the job's rates and shares. */
import type { HotKey, JobFigures, NodeFigures, NodeShape, StateFigures, WorkerFigures } from '../../api/diagnostics.ts';
import type { GraphShape } from './graph-shape.ts';
import type { NodeReading, WorkerReading } from './worker-reading.ts';

const HOT_KEYS_SHOWN = 5;
/** Below this, a key's place among the others is the sample's luck. */
const LEAST_HOT_SHARE = 0.01;

/** An earlier reading of one worker, and its latest. */
export type Span = readonly [from: WorkerReading, to: WorkerReading];
export type LiveFigures = Pick<JobFigures, 'graph' | 'states' | 'workers'>;

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

export function sumOfKnown(values: readonly (number | undefined)[]): number | undefined {
  const known = values.filter((value) => value !== undefined);
  return known.length > 0 ? sum(known) : undefined;
}

function perSecond([from, to]: Span, counter: (reading: WorkerReading) => number): number {
  return to.at > from.at ? ((counter(to) - counter(from)) * 1000) / (to.at - from.at) : 0;
}

function shareOfTime(span: Span, ms: (reading: WorkerReading) => number): number {
  return Math.min(perSecond(span, ms) / 1000, 1);
}

/** A worker that has nothing to read holds nobody's event time back. */
function watermarkOf(readings: NodeReading[]): Pick<NodeFigures, 'watermark' | 'slowestSplit'> {
  const timeOf = ({ watermark }: NodeReading): number => watermark ?? Number.MIN_SAFE_INTEGER;
  const ordered = readings.toSorted((a, b) => timeOf(a) - timeOf(b));
  const decisive = ordered.find(({ isIdle }) => !isIdle) ?? ordered.at(-1);
  return { watermark: decisive?.watermark, slowestSplit: decisive?.slowestSplit };
}

function spreadOf(readings: NodeReading[], rates: number[]): Pick<NodeFigures, 'skew' | 'hotKeys'> {
  const weights = sum(rates) > 0 ? rates : readings.map(({ records }) => records);
  const total = sum(weights);
  if (total === 0) return { skew: 1, hotKeys: [] };
  const keys = readings.flatMap(({ frequentKeys = [] }, worker) =>
    frequentKeys.map(({ key, share }): HotKey => ({ key, share: (share * weights[worker]!) / total, worker })),
  );
  return {
    skew: (Math.max(...weights) * weights.length) / total,
    hotKeys: keys
      .filter(({ share }) => share >= LEAST_HOT_SHARE)
      .sort((a, b) => b.share - a.share)
      .slice(0, HOT_KEYS_SHOWN),
  };
}

function nodeFigures(node: NodeShape, isKeyed: boolean, spans: readonly Span[], states: StateFigures[]): NodeFigures {
  const timed = node.type === 'sink' ? node.id : node.task;
  const most = (counter: 'busyMs' | 'backPressuredMs'): number =>
    Math.max(0, ...spans.map((span) => shareOfTime(span, ({ nodes }) => nodes[timed]![counter])));
  const { watermark, slowestSplit } = watermarkOf(spans.map(([, { nodes }]) => nodes[node.task]!));
  const figures: NodeFigures = {
    ...node,
    busy: most('busyMs'),
    backPressured: most('backPressuredMs'),
    watermark,
    stateBytes: sum(states.filter(({ step }) => step === node.id).map(({ bytes }) => bytes)),
  };
  if (spans.length === 0 || timed !== node.id) return figures;
  const readings = spans.map(([, { nodes }]) => nodes[node.id]!);
  const rates = spans.map((span) => perSecond(span, ({ nodes }) => nodes[node.id]!.records));
  return {
    ...figures,
    records: sum(readings.map(({ records }) => records)),
    recordsPerSecond: sum(rates),
    ...(node.type === 'source' && { backlog: sumOfKnown(readings.map(({ backlog }) => backlog)), slowestSplit }),
    ...(isKeyed && spreadOf(readings, rates)),
  };
}

/** Nothing unless every worker has measured its part, since a partial sum would look like growth later. */
function statesOf(spans: readonly Span[]): StateFigures[] {
  const parts = spans.map(([, { states }]) => states);
  if (!parts.every((part) => part !== undefined)) return [];
  return (parts[0] ?? []).map((state, index) => ({
    ...state,
    entries: sum(parts.map((part) => part[index]!.entries)),
    bytes: sum(parts.map((part) => part[index]!.bytes)),
    isEstimate: parts.some((part) => part[index]!.isEstimate),
  }));
}

function workerFigures(span: Span, index: number, keyed: string[]): WorkerFigures {
  const [, { cache, memoryBytes, volume }] = span;
  const reads = perSecond(span, (reading) => reading.cache.reads);
  const shareOfReads = (counter: 'misses' | 'reloads'): number =>
    reads > 0 ? Math.min(perSecond(span, (reading) => reading.cache[counter]) / reads, 1) : 0;
  return {
    index,
    busy: shareOfTime(span, ({ busyMs }) => busyMs),
    keyedRecordsPerSecond: perSecond(span, ({ nodes }) => sum(keyed.map((id) => nodes[id]!.records))),
    memoryBytes,
    cacheBytes: cache.bytes,
    cacheLimitBytes: cache.limitBytes,
    stateReadsPerSecond: reads,
    cacheMissShare: shareOfReads('misses'),
    cacheReloadShare: shareOfReads('reloads'),
    volumeUsedBytes: volume.usedBytes,
    volumeBytes: volume.bytes,
  };
}

/** With no spans, as while the job is not running, the graph has its shape alone. */
export function liveFigures(shape: GraphShape, spans: readonly Span[]): LiveFigures {
  const keyed = [...new Set(shape.edges.filter(({ routing }) => routing === 'keyed').map(({ to }) => to))];
  const states = statesOf(spans);
  const nodes = shape.nodes.map((node) => nodeFigures(node, keyed.includes(node.id), spans, states));
  const nodeOf = (id: string): NodeFigures => nodes.find((node) => node.id === id)!;
  const edges = shape.edges.map((edge, index) => {
    const [from, to] = [nodeOf(edge.from), nodeOf(edge.to)];
    const queued = (): number | undefined => sumOfKnown(spans.map((span) => perSecond(span, (r) => r.edges[index]!)));
    const fused = from.type === 'source' ? from.recordsPerSecond : to.recordsPerSecond;
    return { ...edge, recordsPerSecond: to.task === to.id ? queued() : fused };
  });
  return { graph: { nodes, edges }, states, workers: spans.map((span, index) => workerFigures(span, index, keyed)) };
}
