/** A platform of `FakeJob`s, whose operator can be killed and whose replies, pods and status can be lost. */
import assert from 'node:assert/strict';
import { conditionOf } from '../api/status.ts';
import { LaunchRefused, requireRelease } from '../operator/lifecycle/platform.ts';
import { Reconciler } from '../operator/lifecycle/reconciler.ts';
import { MemoryShelf } from '../operator/local/memory-shelf.ts';
import { FakeJob, FakeLedger } from './fake-job.ts';
import { release } from './manifests.ts';

const TICK_MS = 1000;
/** Longer than any deadline that a test sets. */
const QUIET_TICKS = 32;

/** More than any transition takes. */
export const STEPS = Array.from({ length: 18 }, (_, step) => step + 1);

export class FakePlatform {
  status;
  writes = 0;
  /** Their reasons, and the last message of each. */
  events = [];
  messages = {};
  ledger = new FakeLedger();
  deployments = new Map();
  /** How many deployments fit at once. */
  room = Number.POSITIVE_INFINITY;
  /** The operator is killed just after this many more side effects. */
  effectsLeft = Number.POSITIVE_INFINITY;
  /** Asked after each side effect. */
  losesReply = () => false;
  /** Called before each side effect and after each tick. */
  check = () => {};
  onKill = () => {};
  shelf = {
    put: async (...call) => this.#effect(() => this.#shelf.put(...call)),
    get: (id) => this.#shelf.get(id),
  };
  #shelf = new MemoryShelf();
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

  get inCharge() {
    return this.deployments.get(this.status?.deployment?.id);
  }

  get time() {
    return new Date(this.#now).toISOString();
  }

  async run(ticks = 25) {
    for (let tick = 0; tick < ticks; tick++) {
      const { errors } = await this.#reconciler.pass().catch((error) => ({ errors: [error] }));
      for (const error of errors) if (!(error instanceof LaunchRefused || error instanceof Mishap)) throw error;
      if (this.effectsLeft <= 0) {
        this.onKill();
        this.replaceOperator();
      }
      this.#now += TICK_MS;
      for (const deployment of this.deployments.values()) if (!this.#troubleOf(deployment)) deployment.step();
      this.check();
    }
  }

  /** Until the status has stood still for a while, or for `most` ticks. */
  async runUntilQuiet(most) {
    for (let tick = 0, quiet = 0; tick < most && quiet < QUIET_TICKS; tick++) {
      const { writes } = this;
      await this.run(1);
      quiet = this.writes === writes && !this.status?.attempt ? quiet + 1 : 0;
    }
  }

  /** The revision changes, although neither the spec nor the code does. */
  rotateSecret() {
    const { release } = this.#desired;
    this.#desired = {
      ...this.#desired,
      release: { ...release, revision: { ...release.revision, id: `${release.revision.id}+` } },
    };
  }

  replaceOperator() {
    this.effectsLeft = Number.POSITIVE_INFINITY;
    this.#reconciler = this.#newOperator();
  }

  /** Its pods are made anew, and remember nothing. */
  restartPods(id) {
    const { release, createdAt } = this.deployments.get(id);
    this.deployments.set(id, Object.assign(new FakeJob(id, release, this.ledger, this), { createdAt }));
  }

  async observe() {
    const deployments = [...this.deployments].map(([id, job]) => {
      const trouble = this.#troubleOf(job);
      const calls = ['follow', 'activate', 'stop', 'savepoint', 'retain'].map((call) => [
        call,
        async (request) => this.#effect(() => job[call](request)),
      ]);
      const report = async () => structuredClone({ ...job.report, savepoints: job.savepoints() });
      const client = trouble ? undefined : { url: id, report, ...Object.fromEntries(calls) };
      return {
        id,
        revision: job.report.revision,
        createdAt: job.createdAt,
        complete: true,
        mustMove: job.mustMove,
        trouble,
        client,
      };
    });
    return { desired: this.#desired, status: structuredClone(this.status), deployments, spareVolumes: [] };
  }

  async saveStatus(status) {
    this.#effect(() => {
      this.status = status;
      this.writes += 1;
    });
  }

  record({ reason, message }) {
    this.events.push(reason);
    this.messages[reason] = message;
  }

  async deploy(id, given) {
    this.#effect(() => {
      assert.ok([this.status.attempt?.id, this.status.deployment?.id].includes(id), 'the intent was not saved first');
      const release = requireRelease(given);
      if (release.code.text === 'bad pod') throw new LaunchRefused('unknown field "spec.nodeSelecter"');
      this.deployments.set(id, new FakeJob(id, release, this.ledger, this));
    });
  }

  async remove(id) {
    this.#effect(() => this.deployments.delete(id));
  }

  #troubleOf(job) {
    if ([...this.deployments.values()].indexOf(job) >= this.room)
      return { reason: 'Unschedulable', message: 'Insufficient memory', noRoom: true };
    return job.release.pods.image === 'typo'
      ? { reason: 'ImagePullBackOff', message: 'no tag typo', fatal: true }
      : undefined;
  }

  #newOperator() {
    return new Reconciler(this, () => ({ now: this.#now, freshId: `id-${this.#ids++}` }));
  }

  #effect(change) {
    if (this.effectsLeft-- <= 0) throw new Mishap('killed');
    this.check();
    const result = change();
    if (this.losesReply()) throw new Mishap('the reply was lost');
    return result;
  }
}

class Mishap extends Error {}

export async function runningJob(code = 'v1', spec = {}) {
  const platform = new FakePlatform();
  platform.apply(code, spec);
  await platform.run(12);
  return platform;
}

export function assertReady(platform, code) {
  assert.deepEqual(platform.running, [code]);
  assert.equal(platform.deployments.size, 1);
  assert.equal(conditionOf(platform.status, 'Ready').status, 'True');
}
