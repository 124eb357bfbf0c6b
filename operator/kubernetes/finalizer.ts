/** Holds a deleted StreamJob back until it has stopped and, if that is asked for, its state is deleted. */
import type { V1Pod } from '@kubernetes/client-node';
import type { Status } from '../../api/status.ts';
import { GROUP, ManifestError, PLURAL } from '../../api/stream-job.ts';
import { type DeletionFacts, decideDeletion } from '../lifecycle/deletion.ts';
import type { JobEvent } from '../lifecycle/model.ts';
import type { StreamJobObject } from './cluster-view.ts';
import { KubeError } from './kube-api.ts';
import type { Cluster } from './kubernetes-platform.ts';
import { JOB_CONTAINER, jobKey, LABELS } from './names.ts';
import { purgePod } from './purge-pod.ts';

const FINALIZER = `${GROUP}/stop`;

export function isHeld({ metadata }: StreamJobObject): boolean {
  return metadata.finalizers?.includes(FINALIZER) ?? false;
}

function setFinalizers({ api }: Cluster, job: StreamJobObject, finalizers: string[]): Promise<StreamJobObject> {
  return api.patch(PLURAL, job, { metadata: { finalizers, resourceVersion: job.metadata.resourceVersion } });
}

export function hold(cluster: Cluster, job: StreamJobObject): Promise<StreamJobObject> {
  return setFinalizers(cluster, job, [...(job.metadata.finalizers ?? []), FINALIZER]);
}

async function purge(
  { api, defaults }: Cluster,
  job: StreamJobObject,
  storageUrl: string,
): Promise<DeletionFacts['purge']> {
  try {
    const pod = purgePod(job, defaults, storageUrl);
    const made =
      (await api.get<V1Pod>('pods', job.metadata.namespace, pod.metadata!.name!)) ?? (await api.create('pods', pod));
    // A sidecar from the pod template may outlast the work.
    const container = made?.status?.containerStatuses?.find(({ name }) => name === JOB_CONTAINER);
    return container?.state?.terminated?.exitCode === 0 ? 'Done' : undefined;
  } catch (error) {
    // A namespace that is being deleted takes no pods.
    const isRefused =
      error instanceof KubeError && [400, 403, 422].includes(error.code) && !error.message.includes('quota');
    if (isRefused || error instanceof ManifestError) return { cannotRun: error.message };
    throw error;
  }
}

/** Takes the deletion one step on. Gives the job's last event once it has been let go. */
export async function finalize(
  cluster: Cluster,
  job: StreamJobObject,
  status: Status | undefined,
): Promise<JobEvent | undefined> {
  const { namespace, name, deletionTimestamp, finalizers = [] } = job.metadata;
  const facts: DeletionFacts = {
    elapsedMs: Date.now() - new Date(deletionTimestamp!).getTime(),
    status,
    deletesState: (job.spec.deletion as { state?: string } | undefined)?.state === 'delete',
    hasPods: cluster.view.pods.of(jobKey(namespace, name)).some(({ metadata }) => metadata!.labels![LABELS.deployment]),
  };
  let step = decideDeletion(facts);
  if (step === 'Purge') step = decideDeletion({ ...facts, purge: await purge(cluster, job, status!.storageUrl!) });
  if (typeof step === 'string') return undefined;
  await setFinalizers(
    cluster,
    job,
    finalizers.filter((finalizer) => finalizer !== FINALIZER),
  );
  return step;
}
