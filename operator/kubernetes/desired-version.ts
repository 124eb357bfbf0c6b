/** Resolves one StreamJob's spec, with the code that it names. */
import type { V1ConfigMap } from '@kubernetes/client-node';
import { codeInConfigMap, type JobDefaults, type Release, resolveRelease } from '../../api/release.ts';
import type { Spec } from '../../api/spec.ts';
import { API_VERSION, KIND, ManifestError, parseManifest, type StreamJob } from '../../api/stream-job.ts';
import type { Desired } from '../lifecycle/platform.ts';
import type { KubeApi } from './kube-api.ts';

/** A user's ConfigMap has no label to watch it by, so it is read this often. */
const CONFIG_MAP_REFRESH_MS = 5000;

class ConfigMapMissing extends Error {}

export class DesiredVersion {
  readonly #api: KubeApi;
  readonly #defaults: JobDefaults;
  #last?: { desired: Desired; expires: number };

  constructor(api: KubeApi, defaults: JobDefaults) {
    this.#api = api;
    this.#defaults = defaults;
  }

  /** Throws if the API server does not answer, which says nothing about the spec. */
  async of(job: StreamJob): Promise<Desired> {
    if (this.#last?.desired.generation !== job.metadata.generation || Date.now() >= this.#last.expires) {
      const usesConfigMap = (job.spec.job as Spec['job']).configMap !== undefined;
      const lifetime = usesConfigMap ? CONFIG_MAP_REFRESH_MS : Number.POSITIVE_INFINITY;
      this.#last = { desired: await this.#resolve(job), expires: Date.now() + lifetime };
    }
    return this.#last.desired;
  }

  async #resolve({ metadata, spec }: StreamJob): Promise<Desired> {
    const wish = { generation: metadata.generation, suspend: spec.suspend === true };
    try {
      const manifest = parseManifest({ apiVersion: API_VERSION, kind: KIND, metadata, spec });
      const code = await this.#code(manifest.spec.job, metadata.namespace);
      return { ...wish, release: resolveRelease(manifest, code, this.#defaults) };
    } catch (error) {
      if (error instanceof ConfigMapMissing)
        return { ...wish, invalid: { reason: 'ConfigMapMissing', message: error.message } };
      if (error instanceof ManifestError)
        return { ...wish, invalid: { reason: 'SpecInvalid', message: error.message, fatal: true } };
      throw error;
    }
  }

  async #code({ code, configMap, url, path }: Spec['job'], namespace: string): Promise<Release['code']> {
    if (code) return { fileName: 'job.ts', text: code };
    if (!configMap) return url ? { url } : { path: path! };
    const content = await this.#api.get<V1ConfigMap>('configmaps', namespace, configMap.name);
    if (!content)
      throw new ConfigMapMissing(`spec.job.configMap: there is no ConfigMap ${configMap.name} in ${namespace}`);
    return codeInConfigMap(configMap, content);
  }
}
