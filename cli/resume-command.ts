/** `weir resume`. */
import { PLURAL } from '../api/stream-job.ts';
import { say } from './exit.ts';
import { type ClusterJob, findJob } from './job-address.ts';

export async function resume(name: string, address: { namespace?: string }): Promise<void> {
  const { api, job } = (await findJob(name, address)) as ClusterJob;
  if (!job.spec.suspend) return say('The job is not suspended');
  await api.patch(PLURAL, job, { spec: { suspend: false } });
  say('The job is being resumed, with its state');
}
