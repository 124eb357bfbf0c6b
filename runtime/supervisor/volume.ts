/** The layout of a pod's local disks. Nothing on them is the only copy of anything. */
import { rmSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { WorkerFolders } from '../checkpoint/worker-files.ts';
import type { PodEnvironment } from './pod-environment.ts';

type Pod = Pick<PodEnvironment, 'assignment' | 'revision'>;

const DEPLOYMENTS = 'deployments';
const COPIES = 'copies';

/** Other jobs and pods may share a data folder, as they may a host's disk. */
function dataRoots({ assignment, revision }: Pod): string[] {
  const own = (folder: string): string => join(folder, revision.namespace, revision.name, String(assignment.podIndex));
  return revision.state.dataFolders?.map(own) ?? [assignment.volume];
}

function allRoots(pod: Pod): string[] {
  return [...new Set([pod.assignment.volume, ...dataRoots(pod)])];
}

export function codeFolder({ assignment }: Pod): string {
  return join(assignment.volume, DEPLOYMENTS, assignment.deployment, 'code');
}

export function savepointFolder(pod: Pod): string {
  return join(dataRoots(pod)[0]!, DEPLOYMENTS, pod.assignment.deployment, 'savepoints');
}

export function workerFolders(pod: Pod, worker: number): WorkerFolders {
  const roots = dataRoots(pod);
  const root = roots[worker % roots.length]!;
  return { work: join(root, DEPLOYMENTS, pod.assignment.deployment, `worker-${worker}`), copies: join(root, COPIES) };
}

/** Removes what superseded deployments, and workers that now live elsewhere, have left behind. */
export async function tidyVolume(pod: Pod, superseded: readonly string[]): Promise<void> {
  const inUse = pod.assignment.workers.map((worker) => join(workerFolders(pod, worker).copies, String(worker)));
  for (const root of allRoots(pod)) {
    const copies = (await readdir(join(root, COPIES)).catch(() => [])).map((worker) => join(root, COPIES, worker));
    const stale = [
      ...superseded.map((deployment) => join(root, DEPLOYMENTS, deployment)),
      ...copies.filter((folder) => !inUse.includes(folder)),
    ];
    await Promise.all(stale.map((folder) => rm(folder, { recursive: true, force: true })));
  }
}

/** For a pod that exits. The copies of checkpoint files stay, for whichever pod has the volume next. */
export function removeOwnFolders(pod: Pod): void {
  for (const root of allRoots(pod)) {
    rmSync(join(root, DEPLOYMENTS, pod.assignment.deployment), { recursive: true, force: true, maxRetries: 3 });
  }
}
