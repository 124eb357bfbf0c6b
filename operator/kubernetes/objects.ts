/** Builds what a deployment needs besides its pods. */
import type {
  V1ConfigMap,
  V1PersistentVolumeClaim,
  V1PodDisruptionBudget,
  V1Secret,
  V1Service,
} from '@kubernetes/client-node';
import { digest, placeRevision, type Release } from '../../api/release.ts';
import { configMapName, LABELS, type Owner, ownedMetadata, serviceName, tokenSecretName } from './names.ts';

export const JOB_PORT = 8081;
export const REVISION_FOLDER = '/etc/weir';
export const REVISION_FILE = 'revision.json';
export const CODE_FOLDER = 'code';
export const CODE_KEY = 'code';
export const TOKEN_KEY = 'token';
const PLAN_KEY = 'plan.json';

/** All that it takes to make a deployment's pods again, whatever the spec says by then. */
export interface Plan {
  deployment: string;
  revision: string;
  parallelism: number;
  pods: Release['pods'];
  /** By pod, if the job has volumes. */
  claims: string[];
  consent: Release['consent'];
  tokenSecret: string;
  /** The name of the copy of the code, if there is one. */
  codeFile?: string;
}

export function deploymentLabels({ deployment, revision }: Plan): Record<string, string> {
  return { [LABELS.deployment]: deployment, [LABELS.revision]: revision };
}

export function revisionConfigMap(owner: Owner, deployment: string, release: Release, token: string): V1ConfigMap {
  const copy = 'text' in release.code ? release.code : undefined;
  const plan: Plan = {
    deployment,
    revision: release.revision.id,
    parallelism: release.revision.parallelism,
    pods: release.pods,
    claims: [],
    consent: release.consent,
    tokenSecret: tokenSecretName(owner, token),
    codeFile: copy?.fileName,
  };
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: ownedMetadata(owner, configMapName(owner, deployment), deploymentLabels(plan)),
    immutable: true,
    data: {
      [PLAN_KEY]: JSON.stringify(plan),
      [REVISION_FILE]: JSON.stringify(placeRevision(release, `${REVISION_FOLDER}/${CODE_FOLDER}`)),
      ...(copy && { [CODE_KEY]: copy.text }),
    },
  };
}

export function planIn(configMap: V1ConfigMap): Plan {
  return JSON.parse(configMap.data![PLAN_KEY]!);
}

/** Claims are chosen at each launch, for where the job's pods are then. */
export function withPlan(configMap: V1ConfigMap, plan: Plan): V1ConfigMap {
  return { ...configMap, data: { ...configMap.data, [PLAN_KEY]: JSON.stringify(plan) } };
}

export function tokenSecret(owner: Owner, token: string): V1Secret {
  const metadata = ownedMetadata(owner, tokenSecretName(owner, token));
  return { apiVersion: 'v1', kind: 'Secret', metadata, immutable: true, stringData: { [TOKEN_KEY]: token } };
}

/** Gives pod 0 a name that outlasts its address. */
export function coordinatorService(owner: Owner, plan: Plan): V1Service {
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: ownedMetadata(owner, serviceName(plan.deployment), deploymentLabels(plan)),
    spec: {
      clusterIP: 'None',
      publishNotReadyAddresses: true,
      selector: { [LABELS.deployment]: plan.deployment, [LABELS.podIndex]: '0' },
      ports: [{ name: 'http', port: JOB_PORT }],
    },
  };
}

/** Holds evictions back, so that the job can move before its pods go. It does not protect a pod that is not ready. */
export function disruptionBudget(owner: Owner, plan: Plan): V1PodDisruptionBudget {
  return {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: ownedMetadata(owner, configMapName(owner, plan.deployment), deploymentLabels(plan)),
    spec: {
      minAvailable: podIndexes(plan).length,
      selector: { matchLabels: { [LABELS.deployment]: plan.deployment } },
      unhealthyPodEvictionPolicy: 'AlwaysAllow',
    },
  };
}

export function podIndexes({ parallelism, pods }: Plan): number[] {
  return Array.from({ length: Math.ceil(parallelism / pods.workers) }, (_, index) => index);
}

/** A worker stays in its pod when the job is rescaled, and so with its local files. */
export function workersOf({ parallelism, pods }: Plan, index: number): number[] {
  const first = index * pods.workers;
  return Array.from({ length: Math.min(pods.workers, parallelism - first) }, (_, offset) => first + offset);
}

/** What a claim must have to serve this pod. Another size or class needs other claims, which fill from the storage. */
export function claimLabels({ pods }: Plan, index: number): Record<string, string> {
  return { [LABELS.podIndex]: String(index), [LABELS.volume]: digest(pods.volume, 8) };
}

export function stateClaims(owner: Owner, plan: Plan): V1PersistentVolumeClaim[] {
  const { volume } = plan.pods;
  if (!volume) return [];
  return plan.claims.map((name, index) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: ownedMetadata(owner, name, claimLabels(plan, index)),
    spec: {
      accessModes: ['ReadWriteOnce'],
      storageClassName: volume.storageClassName,
      resources: { requests: { storage: volume.size } },
    },
  }));
}
