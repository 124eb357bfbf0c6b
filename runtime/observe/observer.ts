import type { Monitoring } from '../../api/alerts.ts';
import type { Alert, JobDiagnostics, JobFigures, NodeFigures, Sample } from '../../api/diagnostics.ts';
import type { Coordinator } from '../coordinator/coordinator.ts';
import type { Member } from '../coordinator/worker-pool.ts';
import { type AlertReading, firing, readAlerts } from './alert-measures.ts';
import { diagnose } from './doctor/diagnose.ts';
import type { GraphShape } from './graph-shape.ts';
import { type LiveFigures, liveFigures, type Span, sum, sumOfKnown } from './live-figures.ts';
import { withSample } from './sample-history.ts';
import { WatermarkWatch } from './watermark-watch.ts';
import type { WorkerReading } from './worker-reading.ts';

const SAMPLE_MS = 1000;
/** How many readings back the current figures and a sample's rates go. */
const CURRENT_READINGS = 10;
const SAMPLE_READINGS = 3;

/** Keeps one deployment's history, from its workers' readings and the coordinator's own records. */
export class Observer {
  monitoring: Monitoring = {};
  private readonly coordinator: Coordinator;
  private readonly deployment: string;
  private readonly startedAt = Date.now();
  private readonly readings = new WeakMap<Member, WorkerReading[]>();
  private readonly watermarks = new WatermarkWatch();
  private readonly counts = { source: 0, sink: 0 };
  private shape: GraphShape = { nodes: [], edges: [] };
  private samples: Sample[] = [];

  constructor(coordinator: Coordinator, deployment: string) {
    this.coordinator = coordinator;
    this.deployment = deployment;
    setInterval(() => this.sample(), SAMPLE_MS).unref();
  }

  diagnostics(): JobDiagnostics {
    const figures = this.figures();
    return { ...figures, alerts: firing(this.readAlerts(figures)), findings: diagnose(figures) };
  }

  alerts(): Alert[] {
    return firing(this.readAlerts(this.figures()));
  }

  readAlerts(figures: JobFigures): AlertReading[] {
    return readAlerts(figures, this.monitoring.alerts);
  }

  figures(): JobFigures {
    const { revision, ledger, status, pool } = this.coordinator.surroundings;
    const { restarts, processingSince } = this.coordinator.report();
    const { job } = ledger;
    const time = Date.now();
    const lastCheckpoint = job?.checkpoints.at(-1);
    const isUploading = pool.members.some((member) => member?.stats?.isUploading);
    const live = liveFigures(this.shape, this.spans(CURRENT_READINGS));
    return {
      time,
      job: {
        name: revision.name,
        namespace: revision.namespace,
        jobId: job?.jobId,
        deployment: this.deployment,
        revision: revision.id,
        phase: status.phase,
        parallelism: revision.parallelism,
        keyGroups: job?.keyGroups,
        restarts,
        startedAt: this.startedAt,
        firstRunAt: processingSince === undefined ? undefined : Date.parse(processingSince),
        runningSince: status.runningSince,
        backend: revision.state.backend,
        checkpoint: revision.checkpoint,
        lastRestore: status.lastRestore,
      },
      ...live,
      graph: { nodes: live.graph.nodes.map((node) => this.completed(node)), edges: live.graph.edges },
      samples: this.samples,
      checkpoints: {
        completed: status.completedCheckpoints,
        failed: status.failedCheckpoints,
        failedInARow: status.checkpoints.failedInARow,
        lastCompletedAt: lastCheckpoint && Date.parse(lastCheckpoint.time),
        history: status.checkpoints
          .history(time)
          .map((entry) => (entry.stage === 'workers' && isUploading ? { ...entry, stage: 'upload' } : entry)),
      },
      exceptions: status.exceptions,
      timeline: job?.timeline ?? [],
    };
  }

  /** Adds what does not come from the readings. A key may hold the value of a secret param. */
  private completed(node: NodeFigures): NodeFigures {
    const { pool, log } = this.coordinator.surroundings;
    const late = pool.members
      .flatMap((member) => member?.stats?.metrics ?? [])
      .filter(({ step, name }) => name === 'late_records' && step === node.name);
    return {
      ...node,
      watermarkStalledMs: this.watermarks.stalledMs(node.id),
      lateRecords: sumOfKnown(late.map(({ value }) => value)),
      slowestSplit: node.slowestSplit && log.redact(node.slowestSplit),
      hotKeys: node.hotKeys?.map((hot) => ({ ...hot, key: log.redact(hot.key) })),
    };
  }

  /** Empty unless every worker runs. */
  private spans(length: number): Span[] {
    const { pool } = this.coordinator;
    const all = pool.members.map((member) => member && this.readings.get(member)?.slice(-length));
    if (pool.signal.aborted || !all.every((readings) => readings !== undefined)) return [];
    return all.map((readings) => [readings[0]!, readings.at(-1)!]);
  }

  private take(member: Member): void {
    this.shape = member.hello?.description.graph ?? this.shape;
    const earlier = this.readings.get(member) ?? [];
    const [before, reading] = [earlier.at(-1), member.stats?.reading];
    if (reading === undefined || reading.at === before?.at) return;
    this.readings.set(member, [...earlier, reading].slice(-CURRENT_READINGS));
    for (const { id, type } of this.shape.nodes)
      if (type !== 'step') this.counts[type] += reading.nodes[id]!.records - (before?.nodes[id]?.records ?? 0);
  }

  private sample(): void {
    const { pool, status } = this.coordinator;
    for (const member of pool.members) if (member) this.take(member);
    if (!['Running', 'Restarting', 'Restoring'].includes(status.phase) || status.runningSince === undefined) return;
    const time = Date.now();
    const live = liveFigures(this.shape, this.spans(SAMPLE_READINGS));
    this.watermarks.note(live.graph, time);
    this.samples = withSample(this.samples, this.sampleOf(live, time));
  }

  private sampleOf({ graph: { nodes }, states, workers }: LiveFigures, time: number): Sample {
    const rateOf = (type: NodeFigures['type']): number =>
      sum(nodes.filter((node) => node.type === type).map((node) => node.recordsPerSecond ?? 0));
    const watermarks = nodes.flatMap((node) => (node.hasEventTime ? (node.watermark ?? []) : []));
    const sizes = [...Map.groupBy(states, ({ step }) => step)].map(([step, own]) => [
      step,
      Object.fromEntries(own.map(({ name, entries, bytes }) => [name, { entries, bytes }])),
    ]);
    return {
      time,
      recordsRead: this.counts.source,
      recordsWritten: this.counts.sink,
      readPerSecond: Math.round(rateOf('source')),
      writtenPerSecond: Math.round(rateOf('sink')),
      busy: Math.max(0, ...workers.map(({ busy }) => busy)),
      backPressured: Math.max(0, ...nodes.map(({ backPressured }) => backPressured)),
      backlog: sumOfKnown(nodes.map(({ backlog }) => backlog)),
      watermarkLagMs: watermarks.length > 0 ? time - Math.min(...watermarks) : undefined,
      checkpointBytes: this.coordinator.surroundings.ledger.job?.checkpoints.at(-1)?.fullBytes,
      states: Object.fromEntries(sizes),
    };
  }
}
