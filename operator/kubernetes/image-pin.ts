/** Keeps the pods of a deployment on one image, although its tag may come to mean another. */
import type { V1Pod } from '@kubernetes/client-node';
import { GROUP } from '../../api/stream-job.ts';
import { JOB_CONTAINER } from './names.ts';

/** An annotation of the deployment's ConfigMap: the image by digest, as its first pod ran it. */
export const IMAGE_PIN = `${GROUP}/image`;

const isJob = ({ name }: { name: string }): boolean => name === JOB_CONTAINER;

function namedImage(pod: V1Pod): string {
  return pod.spec?.containers.find(isJob)?.image ?? '';
}

/** Nothing for an image that was loaded onto the node: it has no digest by which another node could pull it. */
export function runningImage(pod: V1Pod): string | undefined {
  const repository = namedImage(pod).replace(/(:[^:/@]+)?(@.*)?$/, '');
  const [source, digest] = pod.status?.containerStatuses?.find(isJob)?.imageID?.split('@') ?? [];
  return digest && source!.endsWith(repository) ? `${repository}@${digest}` : undefined;
}

/** A pod that names a digest is right whatever it reports, since one image can have several. */
export function hasStrayed(pod: V1Pod, pin: string | undefined): boolean {
  return pin !== undefined && !namedImage(pod).includes('@') && (runningImage(pod) ?? pin) !== pin;
}
