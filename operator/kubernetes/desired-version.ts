/** Resolves one StreamJob's spec, with the code that it names. */
import type { V1ConfigMap } from '@kubernetes/client-node';
import { noticeLines } from '../../api/flink/notices.ts';
import { codeInConfigMap, digest, type JobDefaults, type Release, resolveRelease } from '../../api/release.ts';
import type { Spec } from '../../api/spec.ts';
import { API_VERSION, KIND, ManifestError, parseManifest, type StreamJob } from '../../api/stream-job.ts';
import type { JobEvent } from '../lifecycle/model.ts';
import type { Desired } from '../lifecycle/platform.ts';
import type { ClusterView } from './cluster-view.ts';
import type { KubeApi } from './kube-api.ts';
import { secretNames } from './secret-references.ts';

class ConfigMapMissing extends Error {}

const NOTICE_EVENTS = {
  caution: { type: 'Warning', reason: 'FlinkKeyCaution' },
  misspelt: { type: 'Warning', reason: 'FlinkKeyUnknown' },
  ignored: { type: 'Normal', reason: 'FlinkKeyIgnored' },
} as const;

export class DesiredVersion {
  readonly #api: KubeApi;
  readonly #view: ClusterView;
  readonly #defaults: JobDefaults;
  readonly #record: (event: JobEvent) => void;
  #last?: { desired: Desired; codeVersion?: string };

  constructor(
    { api, view, defaults }: { api: KubeApi; view: ClusterView; defaults: JobDefaults },
    record: (event: JobEvent) => void,
  ) {
    this.#record = record;
    this.#api = api;
    this.#view = view;
    this.#defaults = defaults;
  }

  /** Throws if the API server does not answer, which says nothing about the spec. */
  async of(job: StreamJob): Promise<Desired> {
    const { namespace, generation } = job.metadata;
    const { configMap } = job.spec.job as Spec['job'];
    const codeVersion = configMap && this.#view.versionOf('configmaps', namespace, configMap.name);
    if (this.#last?.desired.generation !== generation || this.#last.codeVersion !== codeVersion) {
      this.#last = { desired: await this.#resolve(job), codeVersion };
    }
    return this.#withSecrets(this.#last.desired, namespace);
  }

  /** A pod reads its Secrets when it starts, so one that has changed makes a new revision. */
  #withSecrets(desired: Desired, namespace: string): Desired {
    const { release } = desired;
    const names = release ? secretNames(release.pods) : [];
    const versions = names.flatMap((name) => this.#view.versionOf('secrets', namespace, name) ?? []);
    if (!release || versions.length === 0) return desired;
    const id = digest([release.revision.id, versions], release.revision.id.length);
    return { ...desired, release: { ...release, revision: { ...release.revision, id } } };
  }

  async #resolve({ metadata, spec }: StreamJob): Promise<Desired> {
    const wish = { generation: metadata.generation, suspend: spec.suspend === true };
    try {
      const manifest = parseManifest({ apiVersion: API_VERSION, kind: KIND, metadata, spec });
      const code = await this.#code(manifest.spec.job, metadata.namespace);
      for (const { kind, message } of noticeLines(manifest.notices)) this.#record({ ...NOTICE_EVENTS[kind], message });
      return { ...wish, release: resolveRelease(manifest, code, this.#defaults) };
    } catch (error) {
      if (error instanceof ConfigMapMissing)
        return { ...wish, invalid: { reason: 'ConfigMapMissing', message: error.message } };
      if (error instanceof ManifestError)
        return { ...wish, invalid: { reason: 'SpecInvalid', message: error.message, fatal: true } };
      throw error;
    }
  }

  async #code({ code, sql, configMap, url, path }: Spec['job'], namespace: string): Promise<Release['code']> {
    if (code) return { fileName: 'job.ts', text: code };
    if (sql) return { fileName: 'job.sql', text: sql };
    if (!configMap) return url ? { url } : { path: path! };
    const content = await this.#api.get<V1ConfigMap>('configmaps', namespace, configMap.name);
    if (!content)
      throw new ConfigMapMissing(`spec.job.configMap: there is no ConfigMap ${configMap.name} in ${namespace}`);
    return codeInConfigMap(configMap, content);
  }
}
