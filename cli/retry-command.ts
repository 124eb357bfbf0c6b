/** `weir retry`. */
import { PLURAL } from '../api/stream-job.ts';
import { say, UsageError } from './exit.ts';
import { findJob, type JobAddress } from './job-address.ts';

export async function retry(name: string | undefined, address: JobAddress): Promise<void> {
  const found = await findJob(name, address);
  if (typeof found === 'string') {
    const { StateDirectory } = await import('../operator/local/state-directory.ts');
    const control = await new StateDirectory(found).control();
    if (!control) throw new UsageError(`No weir run is using ${found}. A new one tries the job again`);
    await control.activate();
  } else {
    if (found.job.spec.suspend) throw new UsageError('The job is suspended: weir resume starts it');
    await found.api.patch(PLURAL, found.job, { spec: { restartNonce: new Date().toISOString() } });
  }
  say('The job is being launched again, with its state');
}
