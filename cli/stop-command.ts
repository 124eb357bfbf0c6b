/** `weir stop`. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { StopRequest } from '../api/job-control.ts';
import { conditionOf, type Status } from '../api/status.ts';
import { StateDirectory } from '../operator/local/state-directory.ts';
import { say, UsageError } from './exit.ts';
import { findJob, type JobAddress } from './job-address.ts';

const POLL_MS = 50;

export async function stop(
  name: string | undefined,
  { drain, json, ...address }: JobAddress & { drain?: boolean; json?: boolean },
): Promise<void> {
  if (drain && name !== undefined)
    throw new UsageError('--drain is for a weir run: a job on the cluster cannot be drained');
  const found = await findJob(name, address);
  const { phase, lastSavepoint, lastCheckpoint } =
    typeof found === 'string'
      ? await stopRun(new StateDirectory(found), drain)
      : await (await import('./cluster-requests.ts')).suspendOnCluster(found);
  const savepoint = lastSavepoint?.checkpointId === lastCheckpoint?.id ? lastSavepoint?.path : undefined;
  if (json) console.log(JSON.stringify({ phase, savepoint }));
  else if (savepoint) console.log(savepoint);
  else if (phase === 'Suspended')
    say('The job has stopped without a savepoint: it carries on from its last checkpoint');
}

async function stopRun(directory: StateDirectory, drain: boolean | undefined): Promise<Status> {
  if (!directory.isInUse()) throw new UsageError(`No weir run is using ${directory.path}`);
  const request = { requestId: randomUUID(), drain };
  while (directory.isInUse() && !(await ask(directory, request))) await sleep(POLL_MS);
  while (directory.isInUse()) await sleep(POLL_MS);

  const { status } = (await directory.read()) ?? {};
  if (status?.phase !== 'Finished' && status?.phase !== 'Suspended') {
    throw new Error(`The job ended without stopping: ${conditionOf(status, 'Ready')?.message ?? 'it never started'}`);
  }
  if (drain && status.phase !== 'Finished') throw new Error('The job has stopped, but could not be drained');
  return status;
}

/** False while the run is not ready for the request. */
async function ask(directory: StateDirectory, request: StopRequest): Promise<boolean> {
  const { status } = (await directory.readSaved()) ?? {};
  const phase = status?.phase ?? 'Pending';
  const cause = status?.problem ?? status?.blocked;
  if (request.drain && phase === 'Pending' && cause)
    throw new Error(`The job cannot be drained, as it does not start: ${cause.message}`);
  const control = await directory.control();
  // Only a job that runs can be drained.
  if (!control || (request.drain && phase === 'Pending')) return false;
  return control.stop(request).then(
    () => true,
    () => false,
  );
}
