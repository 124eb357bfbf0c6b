import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import type { CheckpointSettings, Revision } from '../../api/revision.ts';
import { ROCKSDB_DEFAULTS } from '../../api/rocksdb-options.ts';
import { type Duration, parseDuration, parseSize } from '../../api/units.ts';
import type { Graph } from '../dataflow/graph.ts';
import type { RowKind, Sink, Source } from '../sdk/connector.ts';
import type { JobDefinition } from '../sdk/job.ts';
import { openStore } from '../storage/open-store.ts';
import { InProcessDeployment } from './in-process-deployment.ts';
import { RecordingSink, type SinkEvent } from './recording-sink.ts';
import { ScriptedSource } from './scripted-source.ts';

export interface TestOptions {
  params?: Record<string, string>;
  /** Each source is read by the first worker, and keys are spread over all. The default is 1. */
  parallelism?: number;
  maxParallelism?: number;
  backend?: 'rocksdb' | 'hashmap';
  /** As `spec.state.cache`. A tiny one sends nearly all state through RocksDB. */
  cache?: number | string;
  timersInMemory?: number;
  checkpoint?: Partial<Pick<CheckpointSettings, 'mode' | 'strategy' | 'unalignedAfterMs'>>;
}

export interface RestartOptions extends TestOptions {
  /** A new version of the job. */
  job?: JobDefinition;
  dropState?: string[];
}

const NEVER_MS = 2 ** 31 - 1;

/**
 * A job on the real runtime, in this process. Its sources read what the test sends, its sinks record what they get, its
 * clock moves only when told, and it takes a checkpoint only when asked. A failure of the job rejects the next call.
 */
export class JobUnderTest implements AsyncDisposable {
  private readonly folder: string;
  private options: RestartOptions;
  private time = 0;
  private readonly sources = new Map<string, ScriptedSource>();
  private readonly sinks = new Map<string, RecordingSink>();
  private deployment: InProcessDeployment | undefined;

  private constructor(folder: string, options: RestartOptions) {
    this.folder = folder;
    this.options = options;
  }

  static async start(job: JobDefinition, options: TestOptions = {}): Promise<JobUnderTest> {
    const started = new JobUnderTest(await mkdtemp(join(tmpdir(), 'weir-test-')), { ...options, job });
    await started.launch({}).catch(async (error: unknown) => {
      await started.close();
      throw error;
    });
    return started;
  }

  /** Resolves, as the other calls do, when the job has done all that it can. */
  send(source: string, records: readonly unknown[], kind: RowKind = '+I'): Promise<void> {
    named(this.sources, 'source', source).add({ records: [...records], kind });
    return this.settle();
  }

  /** For a source with event time. To leave watermarks to the test alone, its `watermark` function returns undefined. */
  watermark(source: string, watermark: number): Promise<void> {
    named(this.sources, 'source', source).add({ records: [], kind: '+I', watermark });
    return this.settle();
  }

  /** Processing time starts at 0. */
  setTime(time: number): Promise<void> {
    this.time = time;
    for (const source of this.sources.values()) source.notify();
    for (const worker of this.running.workers) worker.tick();
    return this.settle();
  }

  advanceTime(duration: Duration): Promise<void> {
    return this.setTime(this.time + parseDuration(duration));
  }

  /** Whether the source claims a backlog from the next start on, or, when that is taken back, has now caught up. */
  setBacklog(source: string, behind: boolean): Promise<void> {
    const scripted = named(this.sources, 'source', source);
    scripted.behind = behind;
    scripted.notify();
    return this.settle();
  }

  /** All that the sink has been given, less what a crash took back. */
  output<T = unknown>(sink: string): T[] {
    return this.events<T>(sink).flatMap((event) => ('value' in event ? [event.value] : []));
  }

  /** As `output`, with timestamps, row kinds and watermarks. */
  events<T = unknown>(sink: string): SinkEvent<T>[] {
    return named(this.sinks, 'sink', sink).events as SinkEvent<T>[];
  }

  /** The sum over all workers of a step's counter or gauge, since the last start. */
  metric(step: string, name: string): number {
    const all = this.running.workers.flatMap((worker) => worker.stats().metrics);
    return all.reduce((sum, metric) => sum + (metric.step === step && metric.name === name ? metric.value : 0), 0);
  }

  /** Takes a checkpoint at once, even while earlier calls are pending, and gives its sizes. */
  async checkpoint(): Promise<{ uploadedBytes: number; fullBytes: number }> {
    const { coordinator } = this.running;
    const before = coordinator.status.completedCheckpoints;
    coordinator.requestCheckpoint();
    await this.until(() => coordinator.status.completedCheckpoints > before);
    return coordinator.report().lastCheckpoint!;
  }

  /** Stops with a savepoint and starts from it, as an upgrade does. */
  async restore(options: RestartOptions = {}): Promise<void> {
    this.running.coordinator.stop({ requestId: 'restore' });
    await this.launch(options);
  }

  /** Kills the job and starts it from its last checkpoint. What was sent since is read again. */
  async crash(options: RestartOptions = {}): Promise<void> {
    this.running.kill();
    await this.launch(options);
  }

  /** Ends all input, which fires the remaining event-time timers. */
  async end(): Promise<void> {
    for (const source of this.sources.values()) source.end();
    await this.until(() => this.running.coordinator.status.phase === 'Finished');
  }

  async close(): Promise<void> {
    this.deployment?.kill();
    await this.deployment?.over;
    await rm(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  private get running(): InProcessDeployment {
    return this.deployment!;
  }

  private async launch(changes: RestartOptions): Promise<void> {
    await this.deployment?.over;
    this.options = { ...this.options, dropState: [], ...changes };
    const {
      job,
      params = {},
      parallelism = 1,
      maxParallelism,
      backend = 'rocksdb',
      cache,
      timersInMemory,
    } = this.options;
    const storage = { url: join(this.folder, 'storage') };
    const revision: Revision = {
      ...{
        id: 'test',
        namespace: 'default',
        name: 'test',
        code: { path: '' },
        params,
        parallelism,
        maxParallelism,
        storage,
      },
      checkpoint: {
        ...{ intervalMs: NEVER_MS, timeoutMs: NEVER_MS, minPauseMs: 0, tolerableFailures: 0, retained: 1 },
        ...{ mode: 'exactly-once', strategy: 'changelog', ...this.options.checkpoint },
      },
      restart: { strategy: 'none' },
      state: { backend, rocksdb: ROCKSDB_DEFAULTS, cacheBytes: cache === undefined ? undefined : parseSize(cache) },
    };
    const graphs = await Promise.all(
      Array.from({ length: parallelism }, async () => this.scripted(await job!.build(params))),
    );
    for (const source of this.sources.values()) source.hold();
    this.deployment = new InProcessDeployment({
      revision,
      dropState: this.options.dropState!,
      store: await openStore(storage),
      volume: join(this.folder, 'volume'),
      clock: { now: () => this.time },
      budget: timersInMemory === undefined ? {} : { timersInMemory },
      graphs,
    });
    const { coordinator } = this.deployment;
    coordinator.activate();
    await this.until(() => coordinator.status.completedCheckpoints > 0 || coordinator.status.phase === 'Finished');
    await this.settle();
    for (const source of this.sources.values()) source.release();
    await this.settle();
  }

  private scripted(graph: Graph): Graph {
    for (const node of graph.nodes) {
      if (node.type === 'source') node.source = kept(this.sources, node.uid, ScriptedSource) as Source<unknown>;
      if (node.type === 'sink') node.sink = kept(this.sinks, node.uid, RecordingSink) as Sink<unknown>;
    }
    return graph;
  }

  private settle(): Promise<void> {
    const { workers, coordinator } = this.running;
    const sources = workers[0]!.dataflow.assembly.sources.map(({ node }) => this.sources.get(node.uid)!);
    const isQuiet = (): boolean =>
      sources.every((source) => source.isRead) && workers.every((worker) => worker.dataflow.isQuiet);
    return this.until(
      () => this.running.coordinator !== coordinator || coordinator.status.phase === 'Finished' || isQuiet(),
    );
  }

  private async until(condition: () => boolean): Promise<void> {
    const { coordinator } = this.running;
    for (let turns = 0; ; turns++) {
      // A short wait is the usual one, and a long one must not spin.
      await (turns < 50 ? setImmediate() : sleep(1));
      if (condition()) return;
      const { phase, problem } = coordinator.status;
      if (problem && (phase === 'Failed' || phase === 'Refused')) throw new Error(problem.message);
    }
  }
}

function kept<T>(all: Map<string, T>, uid: string, Type: new () => T): T {
  if (!all.has(uid)) all.set(uid, new Type());
  return all.get(uid)!;
}

function named<T>(all: Map<string, T>, type: string, uid: string): T {
  const found = all.get(uid);
  if (found === undefined) throw new Error(`the job has no ${type} "${uid}". It has: ${[...all.keys()].join(', ')}`);
  return found;
}
