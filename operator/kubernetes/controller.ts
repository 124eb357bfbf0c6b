/** Runs the reconciler over every StreamJob in the cluster. */
import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import { messageOf } from '../../api/errors.ts';
import type { Pace } from '../lifecycle/model.ts';
import { Reconciler } from '../lifecycle/reconciler.ts';
import { ClusterView, type StreamJobObject } from './cluster-view.ts';
import { finalize, hold, isHeld } from './finalizer.ts';
import { KeyQueue } from './key-queue.ts';
import { type KubeApi, KubeError } from './kube-api.ts';
import { type Cluster, KubernetesPlatform } from './kubernetes-platform.ts';
import type { PassCounts } from './metrics.ts';
import { jobKey } from './names.ts';
import { SavepointController } from './savepoint-controller.ts';
import type { Settings } from './settings.ts';

/** Edits and pod changes arrive by watch. These are for what only a job's own report can tell. */
const POLL_MS: Record<Pace, number> = { handOver: 20, transition: 250, steady: 3000 };
const DELETION_POLL_MS = 1000;
const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 15_000;

export interface ControllerSettings extends Omit<Settings, 'lease'> {
  api: KubeApi;
  key: string;
  log: Logger;
}

interface Tracked {
  uid: string;
  platform: KubernetesPlatform;
  reconciler: Reconciler;
  failures: number;
}

export class Controller {
  readonly counts: PassCounts = { passes: 0, failures: 0, ms: 0 };
  readonly #cluster: Cluster;
  readonly #log: Logger;
  readonly #savepoints: SavepointController;
  readonly #queue = new KeyQueue((key) => this.#reconcile(key));
  readonly #tracked = new Map<string, Tracked>();

  constructor({ api, defaults, nodes, key, log, ...scope }: ControllerSettings) {
    const view = new ClusterView(api, scope, {
      onChange: (job) => this.#queue.add(job),
      onError: (resource, error) => log.warn({ resource }, `Watching again after: ${messageOf(error)}`),
    });
    const onEvent: Cluster['onEvent'] = ({ namespace, name }, { type, reason, message }) =>
      log[type === 'Warning' ? 'warn' : 'info']({ job: jobKey(namespace, name), reason }, message);
    this.#cluster = { api, view, defaults, patience: nodes, key, onEvent };
    this.#log = log;
    this.#savepoints = new SavepointController(this.#cluster, scope.namespaces, log);
  }

  get jobs(): StreamJobObject[] {
    return this.#cluster.view.jobs.all();
  }

  /** Works until `signal`. */
  start(signal: AbortSignal): void {
    // Every watch listens to it.
    setMaxListeners(0, signal);
    signal.addEventListener('abort', () => this.#queue.close());
    this.#cluster.view.start(signal);
    this.#savepoints.start(signal);
  }

  #track(key: string, job: StreamJobObject): Tracked {
    const known = this.#tracked.get(key);
    if (known?.uid === job.metadata.uid) return known;
    const platform = new KubernetesPlatform(this.#cluster, job);
    const tracked = { uid: job.metadata.uid, platform, reconciler: new Reconciler(platform), failures: 0 };
    this.#tracked.set(key, tracked);
    return tracked;
  }

  /** No failure of the job's last passes can hold its deletion up for longer than its deadline. */
  async #delete(job: StreamJobObject, { reconciler, platform }: Tracked): Promise<number> {
    const passed = await reconciler.pass().catch(() => undefined);
    const lastEvent = await finalize(this.#cluster, job, passed?.status ?? job.status);
    if (lastEvent) platform.record(lastEvent);
    return DELETION_POLL_MS;
  }

  async #reconcile(key: string): Promise<number | undefined> {
    if (!this.#cluster.view.knows(key)) return POLL_MS.transition;
    const [job] = this.#cluster.view.jobs.of(key);
    // Kubernetes deletes what a job owns.
    if (!job || (job.metadata.deletionTimestamp && !isHeld(job))) {
      this.#tracked.delete(key);
      return undefined;
    }
    const tracked = this.#track(key, job);
    const began = performance.now();
    try {
      tracked.platform.update(isHeld(job) ? job : await hold(this.#cluster, job));
      if (job.metadata.deletionTimestamp) return await this.#delete(job, tracked);
      const { pace, errors } = await tracked.reconciler.pass();
      if (errors.length > 0) throw new AggregateError(errors);
      tracked.failures = 0;
      return POLL_MS[pace];
    } catch (error) {
      this.counts.failures++;
      const isOvertaken = error instanceof KubeError && error.code === 409;
      if (!isOvertaken) this.#log.warn({ job: key }, `Trying again after: ${messageOf(error)}`);
      return Math.min(FIRST_RETRY_MS * 2 ** tracked.failures++, LAST_RETRY_MS);
    } finally {
      this.counts.passes++;
      this.counts.ms += performance.now() - began;
    }
  }
}
