/** `weir savepoint`. */

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SavepointRequest } from '../api/job-control.ts';
import type { StorageSettings } from '../api/revision.ts';
import { jobStorage } from '../api/revision.ts';
import { hasEnded } from '../api/status.ts';
import type { StreamJob } from '../api/stream-job.ts';
import { StateDirectory } from '../operator/local/state-directory.ts';
import { Ledger } from '../runtime/checkpoint/ledger.ts';
import { exportSavepoint } from '../runtime/savepoint/export.ts';
import { checkTarget, locationOf } from '../runtime/savepoint/location.ts';
import { checkCommitted } from '../runtime/savepoint/savepoint.ts';
import { openStore } from '../runtime/storage/open-store.ts';
import { say, UsageError } from './exit.ts';
import { findJob, type JobAddress } from './job-address.ts';
import { OWN_STORAGE, storageFrom } from './local-job.ts';
import { withProgress } from './progress-bar.ts';
import { scratchFolder } from './scratch-folder.ts';

const POLL_MS = 50;

export async function savepoint(
  name: string | undefined,
  { to, json, ...address }: JobAddress & { to?: string; json?: boolean },
): Promise<void> {
  const found = await findJob(name, address);
  const print = (path: string): void => console.log(json ? JSON.stringify({ path }) : path);
  if (typeof found !== 'string')
    return print(await (await import('./cluster-requests.ts')).savepointOnCluster(found, to));
  if (to === undefined) throw new UsageError('With --state-dir, give the place for the savepoint with --to PATH');
  const directory = new StateDirectory(found);
  const storage = await storageOf(directory);
  const request = { requestId: randomUUID(), target: locationOf(to) };
  await checkTarget(await openStore({ ...storage, url: request.target }), storage.url);
  if (!(await askRunningJob(directory, request))) await exportNewest(storage, request);
  print(request.target);
}

/** The root of the job's objects. */
export async function storageOf(directory: StateDirectory): Promise<StorageSettings> {
  const saved = await directory.readSaved();
  const names = saved ? [saved.metadata] : await directory.storedJobs();
  if (names.length !== 1) {
    throw new UsageError(
      names.length === 0
        ? `No job has run in ${directory.path}`
        : `${directory.path} holds several jobs: run the one you mean`,
    );
  }
  // The folder may have been moved or copied since the URL of its own storage was saved.
  const isElsewhere = saved && saved.metadata.annotations?.[OWN_STORAGE] === undefined;
  const storage = isElsewhere ? (saved.spec.storage as StorageSettings) : storageFrom(directory.storageUrl);
  return jobStorage({ storage, ...names[0]! });
}

/** False if the job does not run, or has ceased to before the savepoint was complete. */
async function askRunningJob(directory: StateDirectory, request: SavepointRequest): Promise<boolean> {
  while (takesCheckpoints(await directory.read())) {
    // The request is repeated until it has an outcome, so a restart or an upgrade does not lose it.
    const progress = await (await directory.control())?.savepoint(request).catch(() => undefined);
    if (progress?.state === 'Completed') return true;
    if (progress?.state === 'Failed') throw new Error(`The savepoint failed: ${progress.cause}`);
    await sleep(POLL_MS);
  }
  return false;
}

function takesCheckpoints(job: StreamJob | undefined): boolean {
  if (!job?.status || hasEnded(job.status.phase)) return false;
  return job.status.phase === 'Running' || (job.status.problem?.occurrences ?? 0) < 2;
}

async function exportNewest(storage: StorageSettings, request: SavepointRequest): Promise<void> {
  const job = await new Ledger(await openStore(storage)).read();
  const newest = job?.checkpoints.at(-1);
  if (!job || !newest) throw new Error('The job is not running and has no checkpoint, so there is nothing to save');
  say(`The job is not running, so the savepoint is of its checkpoint ${newest.id}, from ${newest.time}`);
  checkCommitted(job, newest.key);
  const order = { ...request, storage, jobId: job.jobId, key: newest.key, scratch: scratchFolder() };
  await withProgress('Exporting', (report) => exportSavepoint(order, report));
}
