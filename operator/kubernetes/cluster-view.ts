/** The operator's picture of the cluster. It may lag, and nothing that is decided from it is unsafe to repeat. */
import type {
  KubernetesObject,
  V1ConfigMap,
  V1ContainerStatus,
  V1Node,
  V1ObjectMeta,
  V1Pod,
} from '@kubernetes/client-node';
import { PLURAL, type StreamJob } from '../../api/stream-job.ts';
import type { KubeApi, Resource } from './kube-api.ts';
import { jobKey, LABELS, MANAGED } from './names.ts';
import { type CacheSettings, ObjectCache } from './object-cache.ts';
import { CODE_KEY, REVISION_FILE } from './objects.ts';
import { trimNode } from './placement.ts';
import type { Settings } from './settings.ts';

export type StreamJobObject = StreamJob & { metadata: V1ObjectMeta & { uid: string; resourceVersion: string } };

export interface ViewListener {
  onChange(key: string): void;
  onError(resource: Resource, error: unknown): void;
}

type Detail<T> = Partial<CacheSettings<T>>;

function trimPod(pod: V1Pod): void {
  const { nodeName, containers } = pod.spec!;
  const { phase, podIP, conditions, containerStatuses, initContainerStatuses } = pod.status ?? {};
  const brief = (statuses: V1ContainerStatus[] = []): V1ContainerStatus[] =>
    statuses.map(({ name, state, lastState, imageID }) => ({ name, state, lastState, imageID }) as V1ContainerStatus);
  pod.spec = { nodeName, containers: containers.map(({ name, image }) => ({ name, image })) };
  pod.status = {
    phase,
    podIP,
    conditions: conditions?.filter(({ type }) => type === 'PodScheduled'),
    containerStatuses: brief(containerStatuses),
    initContainerStatuses: brief(initContainerStatuses),
  };
}

function trimRevision({ data }: V1ConfigMap): void {
  delete data?.[CODE_KEY];
  delete data?.[REVISION_FILE];
}

function trimToVersion(object: KubernetesObject): void {
  object.metadata = { name: object.metadata!.name, resourceVersion: object.metadata!.resourceVersion };
}

export class ClusterView {
  /** These are by job. */
  readonly jobs: ObjectCache<StreamJobObject>;
  readonly pods: ObjectCache<V1Pod>;
  readonly configMaps: ObjectCache<V1ConfigMap>;
  readonly services: ObjectCache<KubernetesObject>;
  readonly claims: ObjectCache<KubernetesObject>;
  readonly budgets: ObjectCache<KubernetesObject>;
  /** These are by name, and are looked at in each job's regular passes. */
  readonly nodes: ObjectCache<V1Node>;
  readonly #versions: { configmaps: ObjectCache<KubernetesObject>; secrets?: ObjectCache<KubernetesObject> };
  readonly #caches: Pick<ObjectCache<KubernetesObject>, 'start' | 'knows'>[] = [];

  constructor(
    api: KubeApi,
    { namespaces, watchSecrets }: Pick<Settings, 'namespaces' | 'watchSecrets'>,
    listener: ViewListener,
  ) {
    const cache = <T extends KubernetesObject>(resource: Resource, detail: Detail<T> = {}): ObjectCache<T> => {
      const made = new ObjectCache<T>(api, {
        resource,
        namespaces,
        keyOf: ({ metadata }) => jobKey(metadata!.namespace, metadata!.name),
        onChange: listener.onChange,
        onError: (error) => listener.onError(resource, error),
        ...detail,
      });
      this.#caches.push(made);
      return made;
    };
    const owned: Detail<KubernetesObject> = {
      labelSelector: MANAGED,
      keyOf: ({ metadata }) => jobKey(metadata!.namespace, metadata!.labels?.[LABELS.job]),
    };
    const versions: Detail<KubernetesObject> = { metadataOnly: true, trim: trimToVersion, onChange() {} };
    this.jobs = cache<StreamJobObject>(PLURAL);
    this.pods = cache<V1Pod>('pods', { ...owned, trim: trimPod });
    this.configMaps = cache<V1ConfigMap>('configmaps', { ...owned, trim: trimRevision });
    this.services = cache('services', { ...owned, metadataOnly: true });
    this.claims = cache('persistentvolumeclaims', { ...owned, metadataOnly: true });
    this.budgets = cache('poddisruptionbudgets', { ...owned, metadataOnly: true });
    this.nodes = cache<V1Node>('nodes', {
      namespaces: [],
      keyOf: ({ metadata }) => metadata!.name!,
      trim: trimNode,
      onChange() {},
    });
    this.#versions = {
      configmaps: cache('configmaps', versions),
      secrets: watchSecrets ? cache('secrets', versions) : undefined,
    };
  }

  /** Keeps itself up to date until `signal`. */
  start(signal: AbortSignal): void {
    for (const cache of this.#caches) cache.start(signal);
  }

  /** Whether all that concerns this job has been listed. */
  knows(key: string): boolean {
    return this.#caches.every((cache) => cache.knows(key));
  }

  /** Changes with every edit. Nothing if there is no such object, or Secrets are not watched. */
  versionOf(resource: 'configmaps' | 'secrets', namespace: string, name: string): string | undefined {
    return this.#versions[resource]?.of(jobKey(namespace, name))[0]?.metadata?.resourceVersion;
  }
}
