/** A platform whose deployments follow the job API's rules, one step to a tick, and whose operator can be killed. */
import assert from 'node:assert/strict';
import { LaunchRefused } from '../operator/lifecycle/platform.ts';
import { Reconciler } from '../operator/lifecycle/reconciler.ts';
import { release } from './manifests.ts';

const TICK_MS = 1000;

export class FakePlatform {
  status;
  writes = 0;
  events = [];
  /** The code of each deployment that took the job over, in order. */
  activations = [];
  savepoints = 0;
  deployments = new Map();
  /** The operator is killed just after this many more side effects. */
  effectsLeft = Number.POSITIVE_INFINITY;
  #desired = { generation: 0 };
  #now = 0;
  #ids = 0;
  #reconciler = this.#newOperator();

  apply(code, spec = {}) {
    const generation = this.#desired.generation + 1;
    this.#desired = { generation, suspend: spec.suspend === true, release: release({ job: { code }, ...spec }) };
  }

  /** The code of the deployments that are processing records. */
  get running() {
    return [...this.deployments.values()].filter(({ report }) => report.phase === 'Running').map(({ code }) => code);
  }

  async run(ticks = 20) {
    for (let tick = 0; tick < ticks; tick++) {
      await this.#reconciler.pass().catch((error) => assert.equal(error.message, 'killed'));
      if (this.effectsLeft <= 0) {
        this.effectsLeft = Number.POSITIVE_INFINITY;
        this.#reconciler = this.#newOperator();
      }
      this.#now += TICK_MS;
      for (const deployment of this.deployments.values()) this.#step(deployment);
    }
  }

  async observe() {
    const deployments = [...this.deployments.values()].map(({ report, createdAt, code }) => ({
      id: report.deployment,
      revision: report.revision,
      createdAt,
      complete: true,
      client: {
        report: async () => structuredClone(report),
        activate: async () => this.#activate(report, code),
        stop: async ({ requestId }) => this.#stop(report, requestId),
      },
    }));
    return { desired: this.#desired, status: structuredClone(this.status), deployments, spareVolumes: [] };
  }

  async saveStatus(status) {
    this.#effect();
    this.status = status;
    this.writes += 1;
  }

  record({ reason }) {
    this.events.push(reason);
  }

  async deploy(id, { revision, code }) {
    this.#effect();
    assert.ok([this.status.attempt?.id, this.status.deployment?.id].includes(id), 'the intent was not saved first');
    if (code.text === 'bad pod') throw new LaunchRefused('unknown field "spec.nodeSelecter"');
    const report = {
      deployment: id,
      revision: revision.id,
      phase: 'Starting',
      restarts: 0,
      hasCheckpointed: false,
      workers: [],
    };
    this.deployments.set(id, { code: code.text, createdAt: this.#time, report });
  }

  async remove(id) {
    this.#effect();
    this.deployments.delete(id);
  }

  get #time() {
    return new Date(this.#now).toISOString();
  }

  #newOperator() {
    return new Reconciler(this, () => ({ now: this.#now, freshId: `id-${this.#ids++}` }));
  }

  #effect() {
    if (this.effectsLeft-- <= 0) throw new Error('killed');
  }

  #activate(report, code) {
    this.#effect();
    for (const { report: other } of this.deployments.values()) {
      if (['Restoring', 'Running', 'Stopping'].includes(other.phase)) other.phase = 'Superseded';
    }
    report.phase = 'Restoring';
    this.activations.push(code);
  }

  #stop(report, requestId) {
    this.#effect();
    report.phase = 'Stopping';
    report.lastSavepoint = { path: `savepoint-${++this.savepoints}`, time: this.#time, checkpointId: 1, requestId };
  }

  #step({ report, code }) {
    const problem = { reason: 'CodeInvalid', message: 'job.ts:1:1: no', time: this.#time, occurrences: 1 };
    const next = {
      Starting: code === 'broken' ? { phase: 'Refused', problem } : { phase: 'Standby' },
      Restoring: { phase: 'Running', processingSince: this.#time },
      Running: { hasCheckpointed: true },
      Stopping: { phase: 'Stopped', processingUntil: this.#time },
    };
    Object.assign(report, next[report.phase]);
  }
}
