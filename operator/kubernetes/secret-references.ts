/** The Secrets that a job's pods read. */
import type { V1Container, V1PodSpec } from '@kubernetes/client-node';
import type { Release } from '../../api/release.ts';
import { JOB_CONTAINER } from './names.ts';

/** Nothing checks a template before the API server sees it in a pod. */
function listed<T>(list: T[] | undefined): T[] {
  return Array.isArray(list) ? list.filter(Boolean) : [];
}

function inEnvironment({ env, envFrom }: V1Container): { name?: string; key?: string }[] {
  const references = [
    ...listed(env).map(({ valueFrom }) => valueFrom?.secretKeyRef),
    ...listed(envFrom).map(({ secretRef }) => secretRef),
  ];
  return references.filter((reference) => !!reference);
}

/** What the template puts into the job's environment. With no key, it is all of that Secret. */
export function templateEnvironment({ template }: Release['pods']): { name?: string; key?: string }[] {
  const { containers } = (template.spec ?? {}) as Partial<V1PodSpec>;
  return listed(containers)
    .filter(({ name }) => name === JOB_CONTAINER)
    .flatMap(inEnvironment);
}

export function secretNames({ template, storageSecret, secretParams }: Release['pods']): string[] {
  const { containers, initContainers, volumes } = (template.spec ?? {}) as Partial<V1PodSpec>;
  const names = [
    storageSecret,
    ...secretParams.map(({ secret }) => secret.name),
    ...[...listed(containers), ...listed(initContainers)].flatMap(inEnvironment).map(({ name }) => name),
    ...listed(volumes).flatMap(({ secret, projected }) => [
      secret?.secretName,
      ...listed(projected?.sources).map((source) => source.secret?.name),
    ]),
  ];
  return [...new Set(names)].filter((name) => name !== undefined).sort();
}
