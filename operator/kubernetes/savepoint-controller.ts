/** Serves Savepoint resources. Deleting one keeps its files. */
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { messageOf } from '../../api/errors.ts';
import type { SavepointProgress } from '../../api/job-control.ts';
import { jobStorage } from '../../api/revision.ts';
import { SAVEPOINT_FOLDER, SAVEPOINT_KIND, SAVEPOINTS, type SavepointResource } from '../../api/savepoint.ts';
import { API_VERSION } from '../../api/stream-job.ts';
import { decideSavepoint, isSettled } from '../lifecycle/savepoint-request.ts';
import type { StreamJobObject } from './cluster-view.ts';
import { KeyQueue } from './key-queue.ts';
import { KubeError } from './kube-api.ts';
import { type Cluster, KubernetesPlatform } from './kubernetes-platform.ts';
import { jobKey } from './names.ts';
import { ObjectCache } from './object-cache.ts';

const POLL_MS = 1000;

export class SavepointController {
  readonly #cluster: Cluster;
  readonly #log: Logger;
  readonly #cache: ObjectCache<SavepointResource>;
  readonly #queue = new KeyQueue((key) => this.#reconcile(key));

  constructor(cluster: Cluster, namespaces: string[], log: Logger) {
    this.#cluster = cluster;
    this.#log = log;
    this.#cache = new ObjectCache<SavepointResource>(cluster.api, {
      resource: SAVEPOINTS,
      namespaces,
      keyOf: ({ metadata }) => jobKey(metadata.namespace, metadata.name),
      onChange: (key) => this.#queue.add(key),
      onError: (error) => log.warn({ resource: SAVEPOINTS }, `Watching again after: ${messageOf(error)}`),
    });
  }

  start(signal: AbortSignal): void {
    signal.addEventListener('abort', () => this.#queue.close());
    this.#cache.start(signal);
  }

  async #reconcile(key: string): Promise<number | undefined> {
    const { api, view } = this.#cluster;
    const [savepoint] = this.#cache.of(key);
    if (!savepoint || isSettled(savepoint.status)) return undefined;
    const { metadata, spec, status: previous } = savepoint;
    const owner = jobKey(metadata.namespace, spec.jobName);
    if (!view.knows(owner)) return POLL_MS;
    const [job] = view.jobs.of(owner);
    const progress = job && (await this.#ask(job, savepoint).catch(() => undefined));
    const ageMs = Date.now() - new Date(metadata.creationTimestamp!).getTime();
    const phase = job?.status?.observedGeneration === job?.metadata.generation ? job?.status?.phase : undefined;
    const status = JSON.parse(JSON.stringify(decideSavepoint({ previous, ageMs, job: job && { phase }, progress })));
    if (isDeepStrictEqual(status, previous)) return POLL_MS;
    await api
      .replaceStatus(SAVEPOINTS, { ...savepoint, apiVersion: API_VERSION, kind: SAVEPOINT_KIND, status })
      .catch((error) => {
        const isOvertaken = error instanceof KubeError && error.code === 409;
        if (!isOvertaken) this.#log.warn({ savepoint: key }, `Trying again after: ${messageOf(error)}`);
      });
    return POLL_MS;
  }

  /** The id and the place follow from the resource, so a lost status asks for the same savepoint again. */
  async #ask(job: StreamJobObject, { metadata, spec }: SavepointResource): Promise<SavepointProgress | undefined> {
    const { storageUrl: url, deployment } = job.status ?? {};
    if (!url || !deployment || deployment.progress === 'Authorised') return undefined;
    const root = jobStorage({ ...job.metadata, storage: { url } }).url;
    const target = spec.path ?? `${root}/${SAVEPOINT_FOLDER}${metadata.name}-${metadata.uid!.slice(0, 8)}`;
    const client = new KubernetesPlatform(this.#cluster, job).clientOf(deployment.id);
    return client?.savepoint({ requestId: metadata.uid!, target });
  }
}
