/** Keeps releases in ConfigMaps of their own. They lack the operator's usual labels, so its cache does not hold them. */
import type { V1ConfigMap } from '@kubernetes/client-node';
import type { Release } from '../../api/release.ts';
import { GROUP } from '../../api/stream-job.ts';
import type { ReleaseShelf } from '../lifecycle/platform.ts';
import type { KubeApi } from './kube-api.ts';
import { configMapName, type Owner, ownedMetadata } from './names.ts';

const SHELF_LABEL = `${GROUP}/releases-of`;

export class ConfigMapShelf implements ReleaseShelf {
  readonly #api: KubeApi;
  readonly #owner: Owner;

  constructor(api: KubeApi, owner: Owner) {
    this.#api = api;
    this.#owner = owner;
  }

  async put(deployment: string, release: Release, spared: string[]): Promise<void> {
    const { namespace, uid } = this.#owner;
    const kept = [deployment, ...spared].map((id) => this.#nameOf(id));
    const selection = {
      resource: 'configmaps',
      namespace,
      labelSelector: `${SHELF_LABEL}=${uid}`,
      metadataOnly: true,
    } as const;
    for await (const { items } of this.#api.list<V1ConfigMap>(selection)) {
      const spent = items.filter(
        ({ metadata }) => metadata!.labels?.[SHELF_LABEL] === uid && !kept.includes(metadata!.name!),
      );
      await Promise.all(spent.map((configMap) => this.#api.delete('configmaps', configMap)));
    }
    // Within JSON, its escapes would take the code past the size of a ConfigMap sooner.
    const { text, ...code } = { text: undefined, ...release.code };
    await this.#api.create<V1ConfigMap>('configmaps', {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { ...ownedMetadata(this.#owner, kept[0]!), labels: { [SHELF_LABEL]: uid } },
      data: { release: JSON.stringify({ ...release, code }), ...(text !== undefined && { text }) },
    });
  }

  async get(deployment: string): Promise<Release | undefined> {
    const { data } =
      (await this.#api.get<V1ConfigMap>('configmaps', this.#owner.namespace, this.#nameOf(deployment))) ?? {};
    if (!data) return undefined;
    const { release, ...text } = data;
    const stored: Release = JSON.parse(release!);
    return { ...stored, code: { ...stored.code, ...text } };
  }

  #nameOf(deployment: string): string {
    return `${configMapName(this.#owner, deployment)}-release`;
  }
}
