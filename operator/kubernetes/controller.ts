/** Runs the reconciler over every StreamJob in the cluster. */
import type { Logger } from 'pino';
import { messageOf } from '../../api/errors.ts';
import type { JobDefaults } from '../../api/release.ts';
import type { Pace } from '../lifecycle/model.ts';
import { Reconciler } from '../lifecycle/reconciler.ts';
import { ClusterView, type StreamJobObject } from './cluster-view.ts';
import { KeyQueue } from './key-queue.ts';
import { type KubeApi, KubeError } from './kube-api.ts';
import { type Cluster, KubernetesPlatform } from './kubernetes-platform.ts';
import { jobKey } from './names.ts';

/** Edits and pod changes arrive by watch. These are for what only a job's own report can tell. */
const POLL_MS: Record<Pace, number> = { handOver: 20, transition: 250, steady: 3000 };
const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 15_000;

export interface ControllerSettings {
  api: KubeApi;
  defaults: JobDefaults;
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
  readonly #cluster: Cluster;
  readonly #log: Logger;
  readonly #queue = new KeyQueue((key) => this.#reconcile(key));
  readonly #tracked = new Map<string, Tracked>();
  readonly #synced = Promise.withResolvers<void>();

  constructor({ api, defaults, key, log }: ControllerSettings) {
    const view = new ClusterView(api, {
      onChange: (job) => this.#queue.add(job),
      onError: (resource, error) => log.warn({ resource }, `Watching again after: ${messageOf(error)}`),
    });
    const onEvent: Cluster['onEvent'] = ({ namespace, name }, { type, reason, message }) =>
      log[type === 'Warning' ? 'warn' : 'info']({ job: jobKey(namespace, name), reason }, message);
    this.#cluster = { api, view, defaults, key, onEvent };
    this.#log = log;
  }

  /** Resolves once it has seen the whole cluster, and works on until `signal`. */
  async start(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => this.#queue.close());
    await this.#cluster.view.start(signal);
    this.#synced.resolve();
  }

  #track(key: string, job: StreamJobObject): Tracked {
    const known = this.#tracked.get(key);
    if (known?.uid === job.metadata.uid) return known;
    const platform = new KubernetesPlatform(this.#cluster, job);
    const tracked = { uid: job.metadata.uid, platform, reconciler: new Reconciler(platform), failures: 0 };
    this.#tracked.set(key, tracked);
    return tracked;
  }

  async #reconcile(key: string): Promise<number | undefined> {
    await this.#synced.promise;
    const [job] = this.#cluster.view.jobs.of(key);
    // Kubernetes deletes what a job owns. With no finalizer, nothing can hold that up.
    if (!job || job.metadata.deletionTimestamp) {
      this.#tracked.delete(key);
      return undefined;
    }
    const tracked = this.#track(key, job);
    try {
      tracked.platform.update(job);
      const { pace, errors } = await tracked.reconciler.pass();
      if (errors.length > 0) throw new AggregateError(errors);
      tracked.failures = 0;
      return POLL_MS[pace];
    } catch (error) {
      const isOvertaken = error instanceof KubeError && error.code === 409;
      if (!isOvertaken) this.#log.warn({ job: key }, `Trying again after: ${messageOf(error)}`);
      return Math.min(FIRST_RETRY_MS * 2 ** tracked.failures++, LAST_RETRY_MS);
    }
  }
}
