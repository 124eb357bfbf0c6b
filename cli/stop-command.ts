/** `weir stop`. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { StopRequest } from '../api/job-control.ts';
import { conditionOf } from '../api/status.ts';
import { StateDirectory } from '../operator/local/state-directory.ts';
import { say, UsageError } from './exit.ts';

const POLL_MS = 50;

export async function stop({ stateDir, drain }: { stateDir: string; drain?: boolean }): Promise<void> {
  const directory = new StateDirectory(stateDir);
  if (!directory.isInUse()) throw new UsageError(`No weir run is using ${directory.path}`);
  const request = { requestId: randomUUID(), drain };
  while (directory.isInUse() && !(await ask(directory, request))) await sleep(POLL_MS);
  while (directory.isInUse()) await sleep(POLL_MS);

  const { status } = (await directory.read()) ?? {};
  if (status?.phase !== 'Finished' && status?.phase !== 'Suspended') {
    throw new Error(`The job ended without stopping: ${conditionOf(status, 'Ready')?.message ?? 'it never started'}`);
  }
  if (drain && status.phase !== 'Finished') throw new Error('The job has stopped, but could not be drained');
  const { lastSavepoint, lastCheckpoint } = status;
  if (lastSavepoint && lastSavepoint.checkpointId === lastCheckpoint?.id) console.log(lastSavepoint.path);
  else if (status.phase === 'Suspended')
    say('The job has stopped without a savepoint: it carries on from its last checkpoint');
}

/** False while the run is not ready for the request. */
async function ask(directory: StateDirectory, request: StopRequest): Promise<boolean> {
  const phase = (await directory.readSaved())?.status?.phase ?? 'Pending';
  const control = await directory.control();
  // Only a job that runs can be drained.
  if (!control || (request.drain && phase === 'Pending')) return false;
  return control.stop(request).then(
    () => true,
    () => false,
  );
}
