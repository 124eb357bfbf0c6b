/** The operator's picture of the cluster. It may lag, and nothing that is decided from it is unsafe to repeat. */
import type { KubernetesObject, V1ConfigMap, V1ObjectMeta, V1Pod } from '@kubernetes/client-node';
import { PLURAL, type StreamJob } from '../../api/stream-job.ts';
import type { KubeApi, Resource } from './kube-api.ts';
import { jobKey, LABELS, MANAGED } from './names.ts';
import { ObjectCache } from './object-cache.ts';
import { CODE_KEY } from './objects.ts';

export type StreamJobObject = StreamJob & { metadata: V1ObjectMeta & { uid: string; resourceVersion: string } };

export interface ViewListener {
  onChange(key: string): void;
  onError(resource: Resource, error: unknown): void;
}

export class ClusterView {
  readonly jobs: ObjectCache<StreamJobObject>;
  readonly pods: ObjectCache<V1Pod>;
  readonly configMaps: ObjectCache<V1ConfigMap>;
  readonly services: ObjectCache<KubernetesObject>;
  readonly claims: ObjectCache<KubernetesObject>;

  constructor(api: KubeApi, listener: ViewListener) {
    const reporting = (resource: Resource) => ({
      resource,
      onChange: listener.onChange,
      onError: (error: unknown) => listener.onError(resource, error),
    });
    const owned = <T extends KubernetesObject>(resource: Resource, trim?: (object: T) => void): ObjectCache<T> =>
      new ObjectCache<T>(api, {
        ...reporting(resource),
        labelSelector: MANAGED,
        keyOf: ({ metadata }) => jobKey(metadata?.namespace, metadata?.labels?.[LABELS.job]),
        trim,
      });
    this.jobs = new ObjectCache<StreamJobObject>(api, {
      ...reporting(PLURAL),
      keyOf: ({ metadata }) => jobKey(metadata.namespace, metadata.name),
    });
    this.pods = owned<V1Pod>('pods', (pod) => delete pod.spec);
    this.configMaps = owned<V1ConfigMap>('configmaps', (configMap) => delete configMap.data?.[CODE_KEY]);
    this.services = owned('services');
    this.claims = owned('persistentvolumeclaims');
  }

  /** Keeps itself up to date until `signal`, and resolves once it is whole. */
  async start(signal: AbortSignal): Promise<void> {
    const caches = [this.jobs, this.pods, this.configMaps, this.services, this.claims];
    for (const cache of caches) void cache.run(signal);
    await Promise.all(caches.map((cache) => cache.synced));
  }
}
