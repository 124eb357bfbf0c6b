/** The names and labels of what the operator makes for a job. A job's name has at most 63 characters. */
import type { KubernetesObject, V1ObjectMeta } from '@kubernetes/client-node';
import { digest } from '../../api/release.ts';
import { API_VERSION, GROUP, KIND } from '../../api/stream-job.ts';

export const LABELS = {
  managedBy: 'app.kubernetes.io/managed-by',
  job: `${GROUP}/job`,
  deployment: `${GROUP}/deployment`,
  revision: `${GROUP}/revision`,
  podIndex: `${GROUP}/pod-index`,
  volume: `${GROUP}/volume`,
} as const;

export const MANAGED = `${LABELS.managedBy}=weir`;

export const JOB_CONTAINER = 'job';

export interface Owner {
  namespace: string;
  name: string;
  uid: string;
}

/** Short enough that a pod's name is also its whole host name. */
function stem({ name }: Pick<Owner, 'name'>): string {
  return name
    .slice(0, 45)
    .replace(/[-.]+$/, '')
    .replaceAll('.', '-');
}

export function configMapName(owner: Owner, deployment: string): string {
  return `${stem(owner)}-${deployment}`;
}

export function podName(owner: Pick<Owner, 'name'>, deployment: string, index: number): string {
  return `${stem(owner)}-${deployment}-${index}`;
}

/** A Service's name must begin with a letter, which a job's need not. */
export function serviceName(deployment: string): string {
  return `weir-${deployment}`;
}

/** Named for the first deployment to use it. Later ones take it over. */
export function claimName(owner: Owner, deployment: string, index: number): string {
  return `${stem(owner)}-state-${deployment}-${index}`;
}

/** Named for its content, because the operator can neither read nor change a Secret. */
export function tokenSecretName(owner: Owner, token: string): string {
  return `${stem(owner)}-token-${digest(token, 8)}`;
}

export function ownedMetadata(owner: Owner, name: string, labels: Record<string, string> = {}): V1ObjectMeta {
  return {
    name,
    namespace: owner.namespace,
    labels: { [LABELS.managedBy]: 'weir', [LABELS.job]: owner.name, ...labels },
    ownerReferences: [{ apiVersion: API_VERSION, kind: KIND, name: owner.name, uid: owner.uid, controller: true }],
  };
}

export function jobKey(namespace: string | undefined, name: string | undefined): string {
  return `${namespace}/${name}`;
}

export function isOwnedBy({ metadata }: KubernetesObject, owner: Owner): boolean {
  return metadata?.ownerReferences?.some(({ uid }) => uid === owner.uid) ?? false;
}
