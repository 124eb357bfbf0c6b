/** Builds what a deployment needs besides its pods. */
import type { V1ConfigMap, V1PersistentVolumeClaim, V1Secret, V1Service } from '@kubernetes/client-node';
import { placeRevision, type Release } from '../../api/release.ts';
import { claimName, configMapName, LABELS, type Owner, ownedMetadata, serviceName, tokenSecretName } from './names.ts';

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
  dropState: string[];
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
    dropState: release.upgrade.dropState,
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

export function podIndexes({ parallelism }: Plan): number[] {
  return Array.from({ length: parallelism }, (_, index) => index);
}

export function stateClaims(owner: Owner, plan: Plan): V1PersistentVolumeClaim[] {
  const { volume } = plan.pods;
  if (!volume) return [];
  return podIndexes(plan).map((index) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: ownedMetadata(owner, claimName(owner, volume, index), { [LABELS.podIndex]: String(index) }),
    spec: {
      accessModes: ['ReadWriteOnce'],
      storageClassName: volume.storageClassName,
      resources: { requests: { storage: volume.size } },
    },
  }));
}
