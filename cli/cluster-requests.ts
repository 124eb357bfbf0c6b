/** What `weir savepoint` and `weir stop` do on a cluster. Each is a shortcut for an edit that kubectl can make too. */
import { SAVEPOINT_KIND, SAVEPOINTS, type SavepointResource, savepointSpecSchema } from '../api/savepoint.ts';
import type { Status } from '../api/status.ts';
import { API_VERSION, PLURAL, type StreamJob } from '../api/stream-job.ts';
import { isSettled } from '../operator/lifecycle/savepoint-request.ts';
import { say, UsageError } from './exit.ts';
import { awaitOperator, type ClusterJob } from './job-address.ts';

/** Gives its path. */
export async function savepointOnCluster({ api, job }: ClusterJob, path: string | undefined): Promise<string> {
  const { namespace, name: jobName } = job.metadata;
  const { data: spec, error } = savepointSpecSchema.safeParse({ jobName, path });
  if (error) throw new UsageError(`--to: on a cluster it ${error.issues[0]!.message}`);
  const metadata = { namespace, generateName: `${jobName}-` };
  const created = await api.create<SavepointResource>(SAVEPOINTS, {
    apiVersion: API_VERSION,
    kind: SAVEPOINT_KIND,
    metadata,
    spec,
  });
  const name = created!.metadata.name!;
  say(`Waiting for the Savepoint ${name}`);
  const { status } = await awaitOperator(() => api.get<SavepointResource>(SAVEPOINTS, namespace, name), {
    isSeen: (savepoint) => savepoint.status !== undefined,
    isDone: (savepoint) => isSettled(savepoint.status),
  });
  if (status!.phase === 'Failed') throw new Error(`The savepoint failed: ${status!.message}`);
  return status!.path!;
}

export async function suspendOnCluster({ api, job }: ClusterJob): Promise<Status> {
  const { namespace, name, generation } = (await api.patch(PLURAL, job, { spec: { suspend: true } })).metadata;
  say('Set spec.suspend, and waiting for the job to stop');
  const { spec, status } = await awaitOperator(() => api.get<StreamJob>(PLURAL, namespace, name), {
    isSeen: (now) => (now.status?.observedGeneration ?? 0) >= generation,
    isDone: (now) => !now.spec.suspend || ['Suspended', 'Finished'].includes(now.status!.phase),
  });
  if (!spec.suspend) throw new Error('The job has been resumed meanwhile');
  return status!;
}
