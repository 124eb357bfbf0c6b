/** One job's storage, input and output, on which a test launches real coordinators and workers in its own process. */
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { checkpointsInUse, Ledger } from '../runtime/checkpoint/ledger.ts';
import { readCheckpoint, stateFilesOf } from '../runtime/checkpoint/manifest.ts';
import { FileStore } from '../runtime/storage/file-store.ts';
import { InProcessDeployment } from '../runtime/testing/in-process-deployment.ts';
import { FaultyStore, outage } from './faulty-store.ts';
import { release } from './manifests.ts';
import { OrderLog, TotalsSink, totalsJob } from './order-system.ts';

const ENDINGS = ['Stopped', 'Finished', 'Failed', 'Superseded', 'Refused'];
/** Checkpoints are taken only on request, and never time out. */
const SPEC = { checkpoint: { interval: '20d', timeout: '20d' }, restart: { strategy: 'none' } };

export class JobRig {
  sink = new TotalsSink();
  clock = { now: Date.now };
  #t;
  #launches = [];

  constructor(t, log = new OrderLog()) {
    this.#t = t;
    this.log = log;
    this.folder = mkdtempSync(join(tmpdir(), 'weir-rig-'));
    this.store = new FileStore(join(this.folder, 'storage'));
    t.after(async () => {
      for (const launch of this.#launches) await launch.crash();
      await rm(this.folder, { recursive: true, force: true, maxRetries: 10 });
    });
  }

  until(condition) {
    return this.#t.waitFor(async () => assert.ok(await condition(), `${condition}`), { timeout: 60_000, interval: 2 });
  }

  /** Gives a standby. `spec` is as in a manifest, and `options` are those of `totalsJob`, or `id` and `intercept`. */
  async launch(spec = {}, options = {}) {
    const merged = { ...SPEC, ...spec, checkpoint: { ...SPEC.checkpoint, ...spec.checkpoint } };
    const { revision, consent } = release(merged, { storage: { url: this.store.url } });
    const job = options.job ?? totalsJob(this.log, this.sink, options);
    const graphs = () => Promise.all(Array.from({ length: revision.parallelism }, () => job.build({})));
    const store = new FaultyStore(this.store);
    if (options.intercept) store.intercept = (call, proceed) => options.intercept(call, proceed, () => launch);
    const id = options.id ?? randomUUID();
    const volume = join(this.folder, 'volumes', randomUUID());
    const setup = {
      revision,
      id,
      reset: options.reset,
      rollback: options.rollback,
      needsState: options.needsState,
      ...consent,
      store,
      volume,
      clock: this.clock,
      budget: {},
    };
    const launch = new Launch(this, { ...setup, graphs: await graphs() }, graphs);
    this.#launches.push(launch);
    return launch;
  }

  /** Gives a deployment that has taken its first checkpoint, or has ended. */
  async start(spec, options) {
    const launch = await this.launch(spec, options);
    await launch.activate();
    return launch;
  }

  ledger() {
    return new Ledger(this.store).read();
  }

  /** Storage must hold the ledger, what the checkpoints in use need, and nothing else. */
  async assertNoLeak() {
    const needed = [];
    for (const key of checkpointsInUse(await this.ledger())) {
      needed.push(key, ...stateFilesOf((await readCheckpoint(this.store, key)).parts).map((file) => file.key));
    }
    const stored = (await this.store.list('')).map(({ key }) => key).filter((key) => !/^(ledger|probes)\//.test(key));
    assert.deepEqual(stored.sort(), [...new Set(needed)].sort());
  }

  /** Stops the deployment once it has committed a result for every order, and checks all that is left. */
  async conclude(launch) {
    await this.until(async () => {
      await launch.checkpoint();
      return launch.hasEnded || this.sink.results.length >= this.log.orders.length;
    });
    assert.equal(await launch.stop(), 'Stopped', launch.report.problem?.message);
    this.sink.assertExactlyOnce(this.log);
    assert.equal(this.sink.openTransactions, 0);
    await this.assertNoLeak();
  }
}

class Launch {
  #rig;
  #deployment;

  constructor(rig, setup, graphs) {
    this.#rig = rig;
    this.id = setup.id;
    this.store = setup.store;
    this.#deployment = new InProcessDeployment(setup);
    this.coordinator = this.#deployment.coordinator;
    // As a supervisor does, this gives each attempt new workers.
    let { pool } = this.coordinator;
    const supplying = setInterval(async () => {
      if (this.coordinator.pool === pool) return;
      pool = this.coordinator.pool;
      for (const [index, graph] of (await graphs()).entries()) this.#deployment.addWorker(graph, index);
    }, 2);
    void this.#deployment.over.then(() => clearInterval(supplying));
  }

  get report() {
    return this.coordinator.report();
  }

  get hasEnded() {
    return ENDINGS.includes(this.report.phase);
  }

  async reaches(...phases) {
    await this.#rig.until(() => this.hasEnded || phases.includes(this.report.phase));
    return this.report.phase;
  }

  async activate() {
    await this.reaches('Standby', 'Running');
    this.coordinator.activate();
    const { status } = this.coordinator;
    await this.#rig.until(() => this.hasEnded || status.completedCheckpoints + status.failedCheckpoints > 0);
  }

  /** Sends orders, and waits until the job has worked through them. */
  async feed(count = 150) {
    const { log, sink } = this.#rig;
    const goal = sink.written + count;
    log.send(count);
    await this.#rig.until(() => this.hasEnded || sink.written >= goal);
  }

  /** Resolves when one has completed or failed, or the deployment has ended. */
  async checkpoint() {
    const { status } = this.coordinator;
    const taken = () => status.completedCheckpoints + status.failedCheckpoints;
    const before = taken();
    this.coordinator.requestCheckpoint();
    await this.#rig.until(() => this.hasEnded || taken() > before);
  }

  /** Gives the request's outcome. */
  async savepoint(target, requestId = randomUUID()) {
    const progress = () => this.coordinator.savepoint({ requestId, target });
    await this.#rig.until(() => ['Completed', 'Failed'].includes(progress().state));
    return progress();
  }

  async stop() {
    const { intercept } = this.store;
    // A real worker's uploads end with its process, before the last clean-up, but here they would go on.
    this.store.intercept = async (call, proceed) => {
      if (call.method === 'upload' && !this.coordinator.wantsWorkers) return outage();
      if (call.method === 'list' && call.key === 'data/') await this.store.quiet();
      return intercept(call, proceed);
    };
    this.coordinator.stop({ requestId: randomUUID() });
    return this.reaches();
  }

  killWorkers() {
    this.#deployment.kill();
  }

  /** The whole deployment dies at the moment of the call, and writes nothing more. */
  async crash() {
    this.store.intercept = outage;
    this.coordinator.stop({ requestId: 'dead' });
    this.#deployment.kill();
    await this.#deployment.over;
    await this.store.quiet();
  }
}
