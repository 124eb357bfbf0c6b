import type { Logger } from '../sdk/connector.ts';
import type { Clock, StateHost } from '../state/state-host.ts';
import { Assembly } from './assembly.ts';
import type { Graph } from './graph.ts';
import { captureInFlight, type InFlight } from './in-flight.ts';
import type { Delivery, Transport, TransportListener } from './transport.ts';

/** Every step of an upload or a commit waits for the event loop's next turn, so a task gives way after this long. */
const SLICE_MS = 2;
/** After this long without work, batching would only add delay. */
const OUT_OF_WORK_MS = 2;
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export interface DataflowHost {
  readonly workerIndex: number;
  readonly parallelism: number;
  readonly log: Logger;
  readonly states: StateHost;
  /** To the other workers. */
  readonly remote: Transport;
  fail(error: unknown): void;
  /** All input has ended and gone through every step. */
  ended(): void;
}

/** A point at which every task of the worker stands still, until `resume`. */
export interface Cut {
  /** What the barrier overtook, which is nothing for an aligned cut. */
  inFlight: Promise<InFlight[]>;
}

/** Runs one worker's tasks on the event loop, and brings them to a common cut for each checkpoint. */
export class Dataflow implements TransportListener {
  readonly assembly: Assembly;
  /** The least watermark of a split with a backlog on the other workers, as last heard. */
  private slowestElsewhere: number;
  private readonly host: DataflowHost;
  private readonly clock: Clock;
  private state: 'created' | 'running' | 'halted' = 'created';
  private scheduled = false;
  private ended = false;
  private wakeUp: { at: number; timeout?: NodeJS.Timeout } = { at: Number.POSITIVE_INFINITY };
  private workedAt = 0;
  private lull: NodeJS.Timeout | undefined;
  private cutting: { overtake: boolean; resolve(cut: Cut): void } | undefined;

  constructor(graph: Graph, host: DataflowHost) {
    const { workerIndex, parallelism, log, states, remote } = host;
    this.host = host;
    this.slowestElsewhere = parallelism > 1 ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
    this.clock = states.clock;
    this.assembly = new Assembly(graph, {
      workerIndex,
      parallelism,
      log,
      states,
      clock: states.clock,
      wake: () => this.wake(),
      fail: (error) => this.fail(error),
      slowestWatermark: () => Math.min(this.slowestElsewhere, this.slowestWatermark()),
      transport: {
        send: (worker, edge, delivery) =>
          worker === workerIndex ? this.receive(worker, edge, delivery) : remote.send(worker, edge, delivery),
        acknowledge: (worker, edge) =>
          worker === workerIndex ? this.acknowledged(worker, edge) : remote.acknowledge(worker, edge),
      },
    });
  }

  start(): void {
    this.state = 'running';
    this.wake();
  }

  halt(): void {
    this.state = 'halted';
    clearTimeout(this.wakeUp.timeout);
    clearTimeout(this.lull);
  }

  receive(worker: number, edge: number, delivery: Delivery): void {
    this.assembly.channels.get(edge)!.get(worker)!.receive(delivery);
    this.wake();
  }

  acknowledged(worker: number, edge: number): void {
    this.assembly.writers.get(edge)!.acknowledged(worker);
    this.wake();
  }

  setSlowestElsewhere(watermark: number): void {
    if (watermark !== this.slowestElsewhere) this.wake();
    this.slowestElsewhere = watermark;
  }

  slowestWatermark(): number {
    const timed = this.assembly.sources.filter((source) => source.node.eventTime !== undefined);
    return Math.min(...timed.map((source) => source.slowest));
  }

  /**
   * Sends a barrier from every source and waits until it has passed every task. Tasks that it has passed stand still,
   * so the whole worker is snapshotted at one instant. After `overtakeAfterMs` the barrier overtakes what is queued.
   */
  async cut(overtakeAfterMs: number | undefined): Promise<Cut> {
    const { promise, resolve } = Promise.withResolvers<Cut>();
    const cutting = { overtake: false, resolve };
    const overtake = (): void => {
      cutting.overtake = true;
      for (const source of this.assembly.sources) source.hurry = true;
      this.wake();
    };
    this.cutting = cutting;
    for (const source of this.assembly.sources) source.barrierDue = true;
    this.wake();
    if (overtakeAfterMs === 0) overtake();
    const timeout = overtakeAfterMs ? setTimeout(overtake, overtakeAfterMs) : undefined;
    return promise.finally(() => clearTimeout(timeout));
  }

  resume(): void {
    for (const task of this.assembly.tasks) task.resume();
    this.wake();
  }

  /** Whether the tasks run and have nothing left to do. */
  get isQuiet(): boolean {
    const hasQueued = this.assembly.gates.some((gate) =>
      [...gate.restored, ...gate.channels].some((channel) => !channel.isEmpty),
    );
    return (
      this.state === 'running' &&
      !this.scheduled &&
      !hasQueued &&
      !this.assembly.tasks.some((task) => task.passedBarrier || task.isBatching)
    );
  }

  wake(): void {
    if (this.scheduled || this.state !== 'running') return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      try {
        if (this.state === 'running') this.turn();
      } catch (error) {
        this.fail(error);
      }
    });
  }

  private fail(error: unknown): void {
    if (this.state === 'halted') return;
    this.halt();
    this.host.fail(error);
  }

  private turn(): void {
    const { tasks, sources } = this.assembly;
    const start = performance.now();
    let now = start;
    let worked = true;
    const isOutOfWork = start - this.workedAt >= OUT_OF_WORK_MS;
    while (worked && now < start + SLICE_MS) {
      worked = false;
      for (const task of tasks) {
        const began = now;
        task.backPressure.set(task.blocked, now);
        worked = task.run(now + SLICE_MS) || worked;
        worked = task.releaseBatches(now, isOutOfWork) || worked;
        task.flush();
        if (this.cutting?.overtake) this.finishCut();
        now = performance.now();
        task.busyMs += now - began;
        task.backPressure.set(task.blocked, now);
      }
      if (worked) this.workedAt = now;
      // Otherwise a worker that has fallen behind the others would serve them first, and so fall further behind.
      if (sources.some((source) => source.awaitsBacklog)) break;
    }
    if (worked) this.wake();
    else if (tasks.some((task) => task.isBatching && !task.blocked)) this.wakeAfterLull();
    this.finishCut();
    this.scheduleWakeUp();
    if (!this.ended && tasks.every((task) => task.ended)) {
      this.ended = true;
      this.host.ended();
    }
  }

  private wakeAfterLull(): void {
    this.lull ??= setTimeout(() => this.wake(), OUT_OF_WORK_MS);
    this.lull.refresh();
  }

  private finishCut(): void {
    const { cutting } = this;
    const { tasks, sources, gates } = this.assembly;
    if (cutting === undefined || !(cutting.overtake ? sources : tasks).every((task) => task.passedBarrier)) return;
    // Upstream gates come first, so each finds the barriers of this worker's other tasks already in its queues.
    const captures = gates
      .filter((gate) => !gate.passedBarrier)
      .map((gate) => {
        gate.passBarrier();
        return captureInFlight(gate);
      });
    this.cutting = undefined;
    cutting.resolve({ inFlight: Promise.all(captures).then((all) => all.flat()) });
  }

  private scheduleWakeUp(): void {
    const at = Math.min(...this.assembly.gates.map((gate) => gate.nextWakeUp));
    if (at >= this.wakeUp.at) return;
    clearTimeout(this.wakeUp.timeout);
    const wake = (): void => {
      this.wakeUp = { at: Number.POSITIVE_INFINITY };
      this.wake();
    };
    this.wakeUp = { at, timeout: setTimeout(wake, Math.min(Math.max(at - this.clock.now(), 0), LONGEST_TIMEOUT_MS)) };
  }
}
