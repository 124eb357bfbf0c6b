/** Which job a command is about: that of a `weir run`, or one on the cluster. */
import { setTimeout as sleep } from 'node:timers/promises';
import { PLURAL, type StreamJob } from '../api/stream-job.ts';
import type { KubeApi } from '../operator/kubernetes/kube-api.ts';
import { UsageError } from './exit.ts';

const POLL_MS = 500;

export interface JobAddress {
  stateDir?: string;
  namespace?: string;
}

export interface ClusterJob {
  api: KubeApi;
  job: StreamJob;
}

/** Gives the state folder, or the job as the cluster has it. */
export async function findJob(
  name: string | undefined,
  { stateDir, namespace }: JobAddress,
): Promise<string | ClusterJob> {
  if (stateDir !== undefined && name === undefined && namespace === undefined) return stateDir;
  if (stateDir !== undefined || name === undefined) {
    throw new UsageError('Give either --state-dir DIR, or the name of a StreamJob on the cluster');
  }
  const { KubeApi } = await import('../operator/kubernetes/kube-api.ts');
  const { userConnection } = await import('../operator/kubernetes/connection.ts');
  const api = new KubeApi(await userConnection());
  const place = namespace ?? api.namespace;
  const job = await api.get<StreamJob>(PLURAL, place, name);
  if (!job) throw new UsageError(`There is no StreamJob ${name} in the namespace ${place}`);
  return { api, job };
}

/** Reads an object until the operator has brought it to an end. */
export async function awaitOperator<T>(
  read: () => Promise<T | undefined>,
  how: { isSeen(object: T): boolean; isDone(object: T): boolean },
): Promise<T> {
  // Once the operator has seen it, its own deadlines apply.
  const giveUpAt = Date.now() + 60_000;
  for (;;) {
    const object = await read();
    if (!object) throw new Error('It has been deleted meanwhile');
    if (how.isSeen(object) && how.isDone(object)) return object;
    if (!how.isSeen(object) && Date.now() > giveUpAt)
      throw new Error('The request is made, but no operator has acted on it for a minute');
    await sleep(POLL_MS);
  }
}
