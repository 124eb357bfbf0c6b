/** The layout of a pod's local disk. Nothing on it is the only copy of anything. */
import { rmSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { PodAssignment } from '../../api/revision.ts';
import type { WorkerFolders } from '../checkpoint/worker-files.ts';

const DEPLOYMENTS = 'deployments';
const COPIES = 'copies';

export function codeFolder({ volume, deployment }: PodAssignment): string {
  return join(volume, DEPLOYMENTS, deployment, 'code');
}

export function workerFolders({ volume, deployment }: PodAssignment, worker: number): WorkerFolders {
  return { work: join(volume, DEPLOYMENTS, deployment, `worker-${worker}`), copies: join(volume, COPIES) };
}

/** Removes what superseded deployments, and workers that this pod no longer has, have left behind. */
export async function tidyVolume(assignment: PodAssignment, superseded: readonly string[]): Promise<void> {
  const { volume, workers } = assignment;
  const copies = await readdir(join(volume, COPIES)).catch(() => []);
  const stale = [
    ...superseded.map((deployment) => join(volume, DEPLOYMENTS, deployment)),
    ...copies.filter((worker) => !workers.includes(Number(worker))).map((worker) => join(volume, COPIES, worker)),
  ];
  await Promise.all(stale.map((folder) => rm(folder, { recursive: true, force: true })));
}

/** For a pod that exits. The copies of checkpoint files stay, for whichever pod has the volume next. */
export function removeOwnFolder({ volume, deployment }: PodAssignment): void {
  rmSync(join(volume, DEPLOYMENTS, deployment), { recursive: true, force: true, maxRetries: 3 });
}
