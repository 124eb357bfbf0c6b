/** Resolves a manifest into all that is needed to launch it. */
import { createHash } from 'node:crypto';
import type { Policy } from './policy-spec.ts';
import type { CodeLocation, ParamValue, PodAssignment, Revision } from './revision.ts';
import { ROCKSDB_DEFAULTS, SIZED_WRITE_BUFFERS } from './rocksdb-options.ts';
import type { Resources, Spec, StorageSpec } from './spec.ts';
import { type Manifest, ManifestError } from './stream-job.ts';

/** Code that the platform keeps a copy of, so that a pod that restarts runs what it ran before. */
export interface CodeCopy {
  fileName: string;
  text: string;
}

export interface SecretParam {
  param: string;
  env: string;
  secret: { name: string; key: string };
}

/** What an installation supplies where a spec is silent. */
export interface JobDefaults {
  image?: string;
  /** For the default image alone. */
  imagePullPolicy?: string;
  imagePullSecrets?: { name: string }[];
  storage?: StorageSpec;
  resources?: Resources;
}

export interface Release {
  /** The platform adds the code's location, once it has placed the copy. */
  revision: Omit<Revision, 'code'>;
  code: CodeCopy | CodeLocation;
  /** The revision's id as the spec and the code alone give it. A platform may add to the id, as for a rotated Secret. */
  edition: string;
  policy: Policy;
  /** What one launch may do to the stored state. The lifecycle sets it for each, and it goes into the `PodAssignment`. */
  consent: Pick<PodAssignment, 'dropState' | 'reset' | 'rollback' | 'keepsCode' | 'needsState'>;
  pods: Pick<JobDefaults, 'image' | 'imagePullPolicy' | 'imagePullSecrets'> & {
    workers: number;
    resources: Resources;
    template: Spec['podTemplate'];
    volume: Spec['state']['volume'];
    storageSecret?: string;
    secretParams: SecretParam[];
  };
}

function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** The same for equal values, whatever the order of their keys. */
export function digest(value: unknown, length: number): string {
  return createHash('sha256').update(JSON.stringify(value, withSortedKeys)).digest('hex').slice(0, length);
}

function splitParams(given: Spec['job']['params']): { params: Record<string, ParamValue>; secrets: SecretParam[] } {
  const secrets: SecretParam[] = [];
  const entries = Object.entries(given).map(([param, value]): [string, ParamValue] => {
    if (typeof value === 'string') return [param, value];
    // A param's name need not be a valid name for a variable.
    const env = `WEIR_PARAM_${digest(param, 12).toUpperCase()}`;
    secrets.push({ param, env, secret: value.secretKeyRef });
    return [param, { env }];
  });
  return { params: Object.fromEntries(entries), secrets };
}

/** The revision's id leaves the defaults out, so that a change to the installation restarts no job. */
export function resolveRelease({ metadata, spec }: Manifest, code: Release['code'], defaults: JobDefaults): Release {
  const {
    suspend: _,
    upgrade,
    restartNonce,
    savepoints,
    autoscale,
    alerts,
    metrics,
    deletion,
    fromSavepoint,
    repairs,
    job,
    ...revisioned
  } = spec;
  const {
    image,
    resources,
    podTemplate,
    workersPerPod,
    state: stateSpec,
    storage: ownStorage,
    ...settings
  } = revisioned;
  const storageSpec = ownStorage ?? defaults.storage;
  if (!storageSpec) throw new ManifestError('spec.storage: is required, because the chart sets no default storage');

  const { secretRef, ...storage } = storageSpec;
  const { volume, rocksdb, ...state } = stateSpec;
  const writeBufferCount = rocksdb.writeBufferSize ? SIZED_WRITE_BUFFERS : ROCKSDB_DEFAULTS.writeBufferCount;
  const { params, secrets } = splitParams(job.params);
  // The id of a spec must be the same in every version, so the count that it goes by is not the one that is tuned.
  const identified = { ...stateSpec, rocksdb: { writeBufferCount: 3, ...rocksdb } };
  const id = digest({ ...revisioned, state: identified, params: job.params, code }, 16);
  // A new repair needs a launch, as a retry does.
  const nonce = repairs?.length ? digest([restartNonce, repairs], 16) : restartNonce;
  return {
    revision: {
      id,
      namespace: metadata.namespace,
      name: metadata.name,
      params,
      state: { ...state, rocksdb: { writeBufferCount, ...rocksdb } },
      storage,
      fromSavepoint,
      repairs,
      ...settings,
    },
    code,
    edition: id,
    policy: { upgrade, restartNonce: nonce, savepoints, autoscale, alerts, metrics, deletion },
    consent: { dropState: upgrade.dropState },
    pods: {
      image: image ?? defaults.image,
      imagePullPolicy: image ? undefined : defaults.imagePullPolicy,
      imagePullSecrets: defaults.imagePullSecrets,
      resources: resources.requests || resources.limits ? resources : (defaults.resources ?? {}),
      workers: workersPerPod,
      template: podTemplate,
      volume,
      storageSecret: secretRef?.name,
      secretParams: secrets,
    },
  };
}

/** The revision as a pod reads it, where `folder` holds the copy of the code. */
export function placeRevision({ revision, code }: Release, folder: string): Revision {
  return { ...revision, code: 'text' in code ? { path: `${folder}/${code.fileName}` } : code };
}

export interface ConfigMapContent {
  data?: Record<string, string>;
  binaryData?: Record<string, string>;
}

export function isSql(fileName: string): boolean {
  return /\.sql$/i.test(fileName);
}

/** Picks a job's code out of its ConfigMap. Throws a `ManifestError`. */
export function codeInConfigMap(reference: { name: string; key?: string }, content: ConfigMapContent): CodeCopy {
  const entries = new Map(Object.entries(content.data ?? {}));
  for (const [key, base64] of Object.entries(content.binaryData ?? {})) {
    entries.set(key, Buffer.from(base64, 'base64').toString());
  }
  const keys = [...entries.keys()];
  const key = reference.key ?? (keys.length === 1 ? keys[0] : undefined);
  if (key === undefined || !entries.has(key)) {
    throw new ManifestError(
      `spec.job.configMap.key: must name an entry of the ConfigMap ${reference.name}, which has: ${keys.join(', ') || 'none'}`,
    );
  }
  return { fileName: isSql(key) || /\.[cm]?[jt]s$/.test(key) ? key : `${key}.ts`, text: entries.get(key)! };
}
