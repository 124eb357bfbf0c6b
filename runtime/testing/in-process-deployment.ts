import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { join } from 'node:path';
import type { Revision } from '../../api/revision.ts';
import { Coordinator } from '../coordinator/coordinator.ts';
import type { Graph } from '../dataflow/graph.ts';
import { BARRIER, type TransportListener } from '../dataflow/transport.ts';
import type { Clock } from '../state/state-host.ts';
import type { ObjectStore } from '../storage/object-store.ts';
import { Reporter } from '../supervisor/reporting.ts';
import { type MemoryBudget, splitMemory } from '../worker/memory-budget.ts';
import { type Channel, type CoordinatorApi, connectRpc, type WorkerApi } from '../worker/protocol.ts';
import { callsOf, type Network, Worker } from '../worker/worker.ts';

const WORKER_MEMORY = { bytes: 512 * 2 ** 20, isLimit: false };

class QuietReporter extends Reporter {
  override info(): void {}
}

export interface DeploymentSetup {
  revision: Revision;
  dropState: string[];
  /** A new deployment unless given. An earlier one's id makes this its restarted pod. */
  id?: string;
  reset?: string;
  rollback?: boolean;
  needsState?: boolean;
  store: ObjectStore;
  volume: string;
  clock: Clock;
  budget: Partial<MemoryBudget>;
  /** One for each worker. */
  graphs: Graph[];
}

/** The real coordinator and workers in one process, with calls in place of sockets. */
export class InProcessDeployment {
  readonly coordinator: Coordinator;
  readonly workers: Worker[];
  /** Resolves when the coordinator has nothing more to do. */
  readonly over: Promise<void>;
  private readonly setup: DeploymentSetup;
  private readonly log = new QuietReporter('test', []);
  private readonly listeners: TransportListener[] = [];

  constructor(setup: DeploymentSetup) {
    const { revision, dropState, store, graphs } = setup;
    this.setup = setup;
    const launch = {
      deployment: setup.id ?? randomUUID(),
      dropState,
      reset: setup.reset,
      rollback: setup.rollback,
      needsState: setup.needsState,
      clock: setup.clock,
      scratch: join(setup.volume, randomUUID()),
    };
    this.coordinator = new Coordinator(revision, launch, store, this.log);
    try {
      this.workers = graphs.map((graph, index) => this.addWorker(graph, index));
    } catch (error) {
      this.kill();
      throw error;
    }
    this.over = this.coordinator.run();
  }

  kill(): void {
    this.coordinator.pool.fail({ reason: 'WorkerKilled', message: 'the job was crashed on purpose' });
  }

  /** After a failure, the coordinator waits for new ones. */
  addWorker(graph: Graph, workerIndex: number): Worker {
    const { revision, store, volume, clock, budget } = this.setup;
    const { log, listeners } = this;
    const wire = new EventEmitter();
    // Through JSON and a turn of the event loop, as between processes.
    const channel = (from: string, to: string): Channel => ({
      post: (message) => void setImmediate((text) => wire.emit(to, JSON.parse(text)), JSON.stringify(message)),
      on: (listener) => void wire.on(from, listener),
    });
    const network: Network = {
      join(_epoch, _addresses, listener) {
        listeners[workerIndex] = listener;
      },
      connect: async () => {},
      send: (peer, edge, sent) =>
        listeners[peer]!.receive(workerIndex, edge, sent === BARRIER ? sent : Buffer.from(sent as Buffer)),
      acknowledge: (peer, edge) => listeners[peer]!.acknowledged(workerIndex, edge),
    };
    const describe = (error: unknown): ReturnType<Reporter['failure']> => log.failure(error, 'WorkerFailed');
    const coordinator = connectRpc<CoordinatorApi, WorkerApi>(
      callsOf(() => worker),
      channel('worker', 'pool'),
      describe,
    );
    const worker: Worker = new Worker(graph, {
      revision,
      workerIndex,
      budget: { ...splitMemory(WORKER_MEMORY, revision.state), ...budget },
      folders: { work: join(volume, randomUUID()), copies: join(volume, 'copies') },
      store,
      network,
      clock,
      log,
      fail: (error) => void coordinator.failed(describe(error)),
      ended: () => void coordinator.ended(),
      replace: (position, transaction) => coordinator.replace(position, transaction),
    });
    const description = worker.describe();
    const heartbeat = setInterval(async () => worker.hear(await coordinator.stats(worker.stats())), 100);
    this.coordinator.addWorker(workerIndex, {
      ...channel('pool', 'worker'),
      onClose() {},
      close() {
        clearInterval(heartbeat);
        wire.removeAllListeners();
        worker.dispose();
      },
    });
    void coordinator.hello({ pid: process.pid, address: { host: '', port: 0 }, description });
    return worker;
  }
}
