/** The folder that stands in for a cluster: the StreamJob, the bucket, the local disks and the revisions. */

import { existsSync } from 'node:fs';
import { glob, mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { fileLockRelease, tryFileLock } from '@harperfast/rocksdb-js';
import pRetry from 'p-retry';
import type { Repair } from '../../api/repair.ts';
import type { Status } from '../../api/status.ts';
import { hasEnded } from '../../api/status.ts';
import type { StreamJob } from '../../api/stream-job.ts';
import { JobClient } from '../lifecycle/job-client.ts';
import { setCondition } from '../lifecycle/summary.ts';

export interface JobName {
  namespace: string;
  name: string;
}

export class DirectoryInUse extends Error {
  override name = 'DirectoryInUse';
}

/** The status of a job whose `weir run` has ended without stopping it. */
export function abandoned(last: Status, reason: string, message: string): Status {
  const status: Status = { ...last, phase: 'Failed', workers: undefined, nextAttempt: undefined };
  setCondition(status, {
    type: 'Ready',
    status: 'False',
    reason,
    message,
    lastTransitionTime: new Date().toISOString(),
  });
  return status;
}

async function writePrivately(file: string, content: object): Promise<void> {
  const draft = `${file}.new`;
  await writeFile(draft, `${JSON.stringify(content, null, 2)}\n`, { mode: 0o600 });
  await rename(draft, file);
}

function readIfWhole<T>(file: string): Promise<T | undefined> {
  return readFile(file, 'utf8')
    .then(JSON.parse)
    .catch((error) => {
      if (error.code !== 'ENOENT' && !(error instanceof SyntaxError)) throw error;
    });
}

export class StateDirectory {
  readonly path: string;
  readonly storageUrl: string;
  readonly volume: string;
  readonly deployments: string;
  /** For a user's own calls of the run's port. */
  readonly tokenFile: string;
  readonly #jobFile: string;
  readonly #repairsFile: string;
  readonly #lockFile: string;
  readonly #controlFile: string;

  constructor(path: string) {
    this.path = resolve(path);
    this.storageUrl = pathToFileURL(join(this.path, 'storage')).href;
    this.volume = join(this.path, 'volumes', '0');
    // Each run empties it, so it has a name that no folder of the user's would.
    this.deployments = join(this.path, '.weir-deployments');
    this.#jobFile = join(this.path, 'streamjob.json');
    // They are about the stored state, so they go when that is deleted.
    this.#repairsFile = join(this.path, 'storage', 'repairs.json');
    this.#lockFile = join(this.path, 'lock');
    this.tokenFile = join(this.deployments, 'token');
    this.#controlFile = join(this.deployments, 'control.json');
  }

  /** Holds the folder until this process ends, however it ends. Throws `DirectoryInUse`. */
  async lock(): Promise<void> {
    const take = (): void => {
      if (!tryFileLock(this.#lockFile)) throw new DirectoryInUse(`Another weir run is using ${this.path}`);
    };
    // `weir status` holds the lock for an instant, and so may a run that has just been killed.
    await pRetry(take, { retries: 10, minTimeout: 50, factor: 1 });
  }

  write(job: StreamJob): Promise<void> {
    return writePrivately(this.#jobFile, job);
  }

  /** They stand in for `spec.repairs`, which a job without a manifest has no place for. Each launch reads them. */
  async readRepairs(): Promise<Repair[]> {
    return (await readIfWhole<Repair[]>(this.#repairsFile)) ?? [];
  }

  async writeRepairs(repairs: Repair[]): Promise<void> {
    await mkdir(dirname(this.#repairsFile), { recursive: true });
    await writePrivately(this.#repairsFile, repairs);
  }

  /** Tells this user's other commands how to reach the run that holds the folder. */
  async announce(control: { url: string; token: string }): Promise<void> {
    await mkdir(this.deployments, { recursive: true, mode: 0o700 });
    await writeFile(this.tokenFile, control.token, { mode: 0o600 });
    await writePrivately(this.#controlFile, control);
  }

  /** Undefined while no run is listening. */
  async control(): Promise<Pick<JobClient, 'activate' | 'stop' | 'savepoint' | 'diagnostics'> | undefined> {
    const control = await readIfWhole<{ url: string; token: string }>(this.#controlFile);
    return control && this.isInUse() ? new JobClient(control.url, control.token) : undefined;
  }

  /** Where the run that holds the folder serves its dashboard, if one does. */
  async url(): Promise<string | undefined> {
    return this.isInUse() ? (await readIfWhole<{ url: string }>(this.#controlFile))?.url : undefined;
  }

  /** The job as it was last written. One that is missing or torn is lost, as a status may be. */
  readSaved(): Promise<StreamJob | undefined> {
    return readIfWhole(this.#jobFile);
  }

  /** The job as it stands, which is not what was last written if its run has been killed. */
  async read(): Promise<StreamJob | undefined> {
    const wasInUse = this.isInUse();
    const job = await this.readSaved();
    if (!job?.status || wasInUse || this.isInUse()) return job;
    if (hasEnded(job.status.phase)) return job;
    const message = 'weir run ended without stopping the job. The next run carries on from the last checkpoint';
    return { ...job, status: abandoned(job.status, 'Killed', message) };
  }

  /** The jobs that have state in the folder's own storage. */
  async storedJobs(): Promise<JobName[]> {
    const folders = await Array.fromAsync(glob('storage/*/*/', { cwd: this.path }));
    return folders.map((folder) => ({ namespace: basename(dirname(folder)), name: basename(folder) }));
  }

  isInUse(): boolean {
    if (!existsSync(this.#lockFile)) return false;
    const token = tryFileLock(this.#lockFile, true);
    if (token) fileLockRelease(token);
    return !token;
  }
}
