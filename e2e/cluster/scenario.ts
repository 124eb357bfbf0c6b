/** A test with jobs of its own: copies of examples/totals.yaml, each under traffic whose results are checked at the end. */
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { parse } from 'yaml';
import { conditionOf } from '../../api/status.ts';
import { withCurrency } from '../../test/totals.ts';
import { createTopics } from './orders.ts';
import { api, DOOMED_NODE, kubectl, listed, services, until } from './stage.ts';
import { Traffic } from './traffic.ts';

const EXAMPLE = parse(readFileSync('examples/totals.yaml', 'utf8'));

/** Each result says when it was made. */
export const CODE = EXAMPLE.spec.job.code
  .replace(/topic: '(\w+)'/g, "topic: job.param('$1')")
  .replace('total: sum', 'at: Date.now(), total: sum');
export const NEW_CODE = withCurrency(CODE);
export const VOLUME = { volume: { size: '1Gi' } };

const doomed = { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [DOOMED_NODE] }] };
/** A pod template for pods that go there while they can. */
export const ON_DOOMED_NODE = {
  spec: {
    affinity: {
      nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference: doomed }] },
    },
  },
};

export class TestJob {
  traffic;

  constructor(name = `job-${randomUUID().slice(0, 6)}`, namespace = 'default') {
    this.name = name;
    this.namespace = namespace;
    this.topics = { orders: `${namespace}-${name}-orders`, totals: `${namespace}-${name}-totals` };
    const params = { brokers: 'kafka.default:9092', ...this.topics };
    this.spec = { checkpoint: { interval: '1s' }, job: { code: CODE, params } };
  }

  /** Lays `change` over the spec as last applied. */
  async apply({ job, ...change } = {}) {
    const params = { ...this.spec.job.params, ...job?.params };
    this.spec = { ...this.spec, ...change, job: { ...this.spec.job, ...job, params } };
    await kubectl.apply([{ ...EXAMPLE, metadata: { name: this.name, namespace: this.namespace }, spec: this.spec }]);
  }

  get() {
    return api.get('streamjobs', this.namespace, this.name);
  }

  async status() {
    return (await this.get()).status;
  }

  /** Gives the job once its status is about the applied spec and meets `condition`. */
  when(what, condition) {
    return until(`${this.name}: ${what}`, async () => {
      const job = await this.get();
      return job.status.observedGeneration === job.metadata.generation && condition(job.status) && job;
    });
  }

  /** Gives the status once the job is Ready, in another deployment than `old`, and has caught up. */
  async ready(old) {
    const { status } = await this.when(
      'Ready',
      (status) => conditionOf(status, 'Ready').status === 'True' && status.deployment.id !== old,
    );
    await this.traffic?.caughtUp();
    return status;
  }

  async blocked() {
    const { status } = await this.when(
      'UpgradeBlocked',
      (status) => conditionOf(status, 'UpgradeBlocked').status === 'True',
    );
    return conditionOf(status, 'UpgradeBlocked');
  }

  pods(deployment) {
    return listed(
      'pods',
      deployment ? `weir.dev/deployment=${deployment}` : `weir.dev/job=${this.name}`,
      this.namespace,
    );
  }

  async claims() {
    const claims = await listed('persistentvolumeclaims', `weir.dev/job=${this.name}`, this.namespace);
    return claims.map(({ metadata }) => metadata.name);
  }

  async events() {
    const events = await listed('events', '', this.namespace);
    return events.filter(({ involvedObject }) => involvedObject.name === this.name);
  }

  /** Throws unless the job works on in the same processes after `act`. */
  async undisturbedBy(act) {
    const { id } = (await this.status()).deployment;
    const identity = async () => {
      const { deployment, restarts, workers } = await this.status();
      const containers = (await this.pods(id)).map(({ status }) => status.containerStatuses[0].containerID);
      return { deployment: deployment.id, restarts, workers, containers };
    };
    await until('the containers to be reported', async () =>
      (await identity().catch(() => undefined))?.containers.every(Boolean),
    );
    const before = await identity();
    await act();
    await this.traffic.caughtUp();
    assert.deepEqual(await identity(), before);
  }

  /** From the last result of the old code to the first of the new, by the times in the results. */
  gapMs() {
    const times = (isNew) => this.traffic.results.filter(({ currency }) => !!currency === isNew).map(({ at }) => at);
    return times(true).reduce((a, b) => Math.min(a, b)) - times(false).reduce((a, b) => Math.max(a, b));
  }

  async delete() {
    await kubectl.run(
      'delete',
      'streamjob',
      this.name,
      '--namespace',
      this.namespace,
      '--ignore-not-found',
      '--timeout=120s',
    );
  }
}

/** `play` is given `feed`, which puts a job under traffic, and `start`, which also applies it and waits for it. */
export function scenario(name, play) {
  test(name, async (t) => {
    const jobs = [];
    const feed = async (job = new TestJob()) => {
      jobs.push(job);
      await createTopics(services.brokers, job.topics);
      job.traffic = await Traffic.start(job.topics);
      return job;
    };
    const start = async (spec, given) => {
      const job = await feed(given);
      await job.apply(spec);
      return { job, first: await job.ready() };
    };
    try {
      await play({ t, feed, start });
      for (const job of jobs) if (await job.get()) await job.traffic.finish();
    } catch (error) {
      console.error(await kubectl.diagnose());
      throw error;
    } finally {
      await Promise.all(jobs.flatMap((job) => [job.traffic?.close(), job.delete()]));
    }
  });
}
