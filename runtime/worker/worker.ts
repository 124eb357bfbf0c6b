import { mkdirSync, rmSync } from 'node:fs';
import { messageOf } from '../../api/errors.ts';
import type { Revision } from '../../api/revision.ts';
import { WorkerFiles, type WorkerFolders } from '../checkpoint/worker-files.ts';
import { Dataflow } from '../dataflow/dataflow.ts';
import type { Graph } from '../dataflow/graph.ts';
import { type RedactingLogger, Repairs } from '../dataflow/repairs.ts';
import { StepError } from '../dataflow/step-error.ts';
import type { Transport, TransportListener } from '../dataflow/transport.ts';
import type { PeerAddress } from '../exchange/peers.ts';
import { shapeOf } from '../observe/graph-shape.ts';
import { readWorker, type WorkerReading } from '../observe/worker-reading.ts';
import type { ConnectorContext, Json } from '../sdk/connector.ts';
import { type Clock, StateHost } from '../state/state-host.ts';
import { type ObjectStore, StorageError } from '../storage/object-store.ts';
import { openStore } from '../storage/open-store.ts';
import type { MemoryBudget } from './memory-budget.ts';
import {
  type CheckpointAnswer,
  type EpochStart,
  type JobDescription,
  NOT_RUNNING,
  type StatePlan,
  type WorkerApi,
  type WorkerStats,
} from './protocol.ts';
import { SinkTransactions } from './sink-transactions.ts';
import { TableLoader } from './table-loader.ts';
import { workerLoad, workerMetrics } from './worker-metrics.ts';
import { WorkerState } from './worker-state.ts';

const SWEEP_INTERVAL_MS = 100;
const READING_INTERVAL_MS = 900;

/** The way to the other workers of an epoch. */
export interface Network extends Transport {
  join(epoch: number, addresses: PeerAddress[], listener: TransportListener): void;
  connect(): Promise<void>;
}

export interface WorkerSurroundings {
  revision: Revision;
  workerIndex: number;
  budget: MemoryBudget;
  folders: WorkerFolders;
  store: ObjectStore;
  network: Network;
  clock: Clock;
  log: RedactingLogger;
  fail(error: unknown): void;
  ended(): void;
  replace(position: number, transaction: Json): Promise<void>;
}

/** Only these of a worker's methods can be called from outside. */
export function callsOf(worker: () => Worker): WorkerApi {
  return {
    check: () => worker().check(),
    loadAhead: (plan) => worker().loadAhead(plan),
    restore: (start) => worker().restore(start),
    run: () => worker().run(),
    prepare: (holdBase) => worker().prepare(holdBase),
    checkpoint: (last, holdBase) => worker().checkpoint(last, holdBase),
    commit: () => worker().commit(),
    drain: () => worker().drain(),
    close: () => worker().close(),
  };
}

/** One slice of a job, for one epoch. After a failure it is thrown away with its process. */
export class Worker implements WorkerApi {
  readonly dataflow: Dataflow;
  private readonly surroundings: WorkerSurroundings;
  private readonly graph: Graph;
  private readonly host: StateHost;
  private readonly files: WorkerFiles;
  private readonly loader: TableLoader;
  private epoch: { start: EpochStart; state: WorkerState; sinks: SinkTransactions; repairs: Repairs } | undefined;
  private running = false;
  private lastAnswer: CheckpointAnswer | undefined;
  private reportedUploads = 0;
  private isUploading = false;
  private reading: WorkerReading | undefined;
  private sweeping: NodeJS.Timeout | undefined;

  constructor(graph: Graph, surroundings: WorkerSurroundings) {
    const { revision, workerIndex, log, network, fail, ended } = surroundings;
    this.surroundings = surroundings;
    this.graph = graph;
    this.host = new StateHost(surroundings.clock);
    const { folders, store, budget } = surroundings;
    // An earlier worker of this deployment may have left its files.
    rmSync(folders.work, { recursive: true, force: true });
    mkdirSync(folders.work, { recursive: true });
    this.files = new WorkerFiles(store, folders, 0, workerIndex);
    this.loader = new TableLoader(this.files, revision, workerIndex, budget);
    const { parallelism } = revision;
    this.dataflow = new Dataflow(graph, {
      workerIndex,
      parallelism,
      log,
      states: this.host,
      remote: network,
      fail,
      ended,
    });
  }

  describe(): JobDescription {
    const { sources, sinks, gates } = this.dataflow.assembly;
    return {
      sources: sources.map(({ node }) => ({ uid: node.uid, kind: node.source.kind })),
      sinks: sinks.map(({ node }) => ({ uid: node.uid, kind: node.sink.kind })),
      queued: gates.map((gate) => gate.id),
      states: this.host.declarations(),
      graph: shapeOf(this.graph),
      unbounded: this.graph.nodes.flatMap(({ name: step, bound }) =>
        bound?.bounded === false ? [{ step, why: bound.why, alternatives: bound.alternatives ?? [] }] : [],
      ),
    };
  }

  async check(): Promise<void> {
    const { sources, sinks } = this.dataflow.assembly;
    await Promise.all(
      [...sources, ...sinks].map(({ node }) => {
        const connector = node.type === 'source' ? node.source : node.sink;
        return StepError.around(`${node.type} "${node.name}"`, () => connector.check?.(this.contextOf(node.uid)));
      }),
    );
  }

  loadAhead(plan: StatePlan): Promise<void> {
    return this.loader.loadAhead(plan);
  }

  async restore(start: EpochStart): Promise<{ localBytes: number; downloadedBytes: number }> {
    const { revision, workerIndex, budget, network, log, replace } = this.surroundings;
    const { assembly } = this.dataflow;
    const { epoch, slots, jobId, checkpoint } = start;
    const { files, host } = this;
    files.epoch = epoch;
    const repairs = new Repairs(start.repairs, log);
    const sinks = new SinkTransactions(assembly.sinks, files, (uid) => ({
      ...this.contextOf(uid),
      epoch,
      slots,
      jobId,
      checkpointIntervalMs: revision.checkpoint.intervalMs,
      checkpointTimeoutMs: revision.checkpoint.timeoutMs,
    }));
    const [state] = await Promise.all([
      this.loader.take(start).then((restored) =>
        WorkerState.restore(start, restored, {
          revision,
          workerIndex,
          budget,
          host,
          gates: assembly.gates,
          repairs,
          files,
          log,
        }),
      ),
      workerIndex === 0 && sinks.recover(checkpoint?.transactions ?? [], start.abandoned, replace),
    ]);
    for (const writer of assembly.writers.values())
      writer.configure(start.keyGroups, budget.networkBytes / assembly.writers.size);
    for (const gate of assembly.gates) gate.atLeastOnce = revision.checkpoint.mode === 'at-least-once';
    network.join(epoch, start.addresses, this.dataflow);
    this.epoch = { start, state, sinks, repairs };
    return { localBytes: files.localBytes, downloadedBytes: files.downloadedBytes };
  }

  async run(): Promise<void> {
    const { start, state, sinks, repairs } = this.epoch!;
    const { sources, tasks } = this.dataflow.assembly;
    await Promise.all([
      this.surroundings.network.connect(),
      sinks.open(),
      ...sources.map((task) => {
        const stored = start.checkpoint?.sources.find(
          ({ uid, kind }) => uid === task.node.uid && kind === task.node.source.kind,
        );
        return task.open(this.contextOf(task.node.uid), stored && new Map(stored.splits), repairs);
      }),
      ...tasks.flatMap((task) => task.operators.map((operator) => operator.open?.())),
    ]);
    this.running = true;
    this.dataflow.start();
    this.sweeping = setInterval(() => {
      state.sweeper.step();
      state.census.step();
      void state.snapshots.storeAhead();
    }, SWEEP_INTERVAL_MS);
  }

  async prepare(holdBase: boolean): Promise<void> {
    const { snapshots } = this.epoch!.state;
    snapshots.holdBase = holdBase;
    // Without a new base, the checkpoint adds a segment to the old one.
    await snapshots.prepare().catch((error: unknown) => this.warn('could not store a new base', error));
  }

  async checkpoint(last: boolean, holdBase: boolean): Promise<CheckpointAnswer | { declined: string }> {
    const { state, sinks } = this.epoch!;
    const { dataflow, files } = this;
    state.snapshots.holdBase = holdBase;
    const { unalignedAfterMs } = this.surroundings.revision.checkpoint;
    const began = performance.now();
    // A stop is aligned, so that the next version inherits no records that were meant for this one's steps.
    const cut = await dataflow.cut(last ? undefined : unalignedAfterMs);
    const alignmentMs = performance.now() - began;
    const splits = dataflow.assembly.sources.map((task): CheckpointAnswer['splits'][0] => [
      task.node.uid,
      task.splits.snapshot(),
    ]);
    const repaired = [...this.epoch!.repairs.done];
    const snapshot = state.snapshot(cut.inFlight).finally(() => {
      this.isUploading = false;
    });
    let sinkFlushMs = 0;
    const transactions = sinks.prepare().then(() => {
      sinkFlushMs = performance.now() - began - alignmentMs;
      return sinks.store();
    });
    const syncMs = performance.now() - began - alignmentMs;
    void cut.inFlight.then(() => {
      this.isUploading = true;
    });
    if (!last) dataflow.resume();
    const outcomes = await Promise.allSettled([snapshot, transactions]);
    const errors = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason as unknown] : []));
    for (const error of errors) if (!(error instanceof StorageError)) throw error;
    if (errors.length > 0) return { declined: messageOf(errors[0]) };
    if (!last) void state.snapshots.makeBaseIfDue();
    const uploadedBytes = files.uploadedBytes - this.reportedUploads;
    this.reportedUploads = files.uploadedBytes;
    const held = state.snapshots.held();
    this.lastAnswer = {
      part: await snapshot,
      splits,
      transactions: await transactions,
      held,
      repaired,
      uploadedBytes,
      alignmentMs,
      syncMs,
      sinkFlushMs,
    };
    return this.lastAnswer;
  }

  async commit(): Promise<void> {
    const { state, sinks } = this.epoch!;
    const { splits, part } = this.lastAnswer!;
    await sinks.commit();
    for (const [i, task] of this.dataflow.assembly.sources.entries())
      task.checkpointed(splits[i]![1], this.surroundings.log);
    await this.files.dropCopiesExcept([...state.snapshots.held(), ...(part.extras ? [part.extras.key] : [])]);
  }

  drain(): void {
    for (const source of this.dataflow.assembly.sources) source.drain();
    this.dataflow.wake();
  }

  async close(): Promise<void> {
    const { sources, tasks } = this.dataflow.assembly;
    this.halt();
    await Promise.all([
      this.epoch!.sinks.close(),
      ...sources.map((task) => task.close()),
      ...tasks.flatMap((task) => task.operators.map((operator) => operator.close?.())),
    ]);
  }

  /** For a clock that has jumped. */
  tick(): void {
    this.epoch?.state.sweeper.step();
    this.dataflow.wake();
  }

  /** For a worker that does not end with its process. */
  dispose(): void {
    this.halt();
    this.loader.close();
  }

  halt(): void {
    clearInterval(this.sweeping);
    this.sweeping = undefined;
    this.dataflow.halt();
  }

  stats(): WorkerStats {
    if (!this.running) return NOT_RUNNING;
    const slowest = Math.max(this.dataflow.slowestWatermark(), Number.MIN_SAFE_INTEGER);
    return {
      load: workerLoad(this.dataflow),
      reading: this.read(),
      isUploading: this.isUploading,
      metrics: workerMetrics(this.dataflow, this.epoch!.state.table),
      slowestWatermark: Number.isFinite(slowest) ? slowest : null,
    };
  }

  /** Takes the coordinator's answer to `stats`. */
  hear(slowestElsewhere: number | null): void {
    this.dataflow.setSlowestElsewhere(slowestElsewhere ?? Number.POSITIVE_INFINITY);
  }

  /** A worker that has halted may have closed its RocksDB, so it repeats its last reading. */
  private read(): WorkerReading | undefined {
    const { budget, folders } = this.surroundings;
    if (this.sweeping && performance.now() >= (this.reading?.at ?? -READING_INTERVAL_MS) + READING_INTERVAL_MS)
      this.reading = readWorker(this.dataflow, this.epoch!.state, budget.cacheBytes, folders.work);
    return this.reading;
  }

  private warn(what: string, error: unknown): void {
    this.surroundings.log.warn(`${what}: ${messageOf(error)}`);
  }

  private contextOf(uid: string): ConnectorContext {
    const { revision, workerIndex, log } = this.surroundings;
    return {
      uid,
      jobName: `${revision.namespace}/${revision.name}`,
      workerIndex,
      parallelism: revision.parallelism,
      log,
      openStore: (url) => openStore({ ...revision.storage, url }),
    };
  }
}
