/** `weir resume`. */
import { PLURAL } from '../api/stream-job.ts';
import { say } from './exit.ts';
import { type ClusterJob, findJob } from './job-address.ts';

export async function resume(name: string, address: { namespace?: string }): Promise<void> {
  const { api, job } = (await findJob(name, address)) as ClusterJob;
  if (!job.spec.suspend && !job.status?.userStop) return say('The job is not suspended');
  // A stop through REST has set no field, and holds until one is edited.
  const spec = job.spec.suspend ? { suspend: false } : { restartNonce: new Date().toISOString() };
  await api.patch(PLURAL, job, { spec });
  say('The job is being resumed, with its state');
}
