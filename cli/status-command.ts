/** `weir status`. */
import { conditionOf } from '../api/status.ts';
import type { StreamJob } from '../api/stream-job.ts';
import { UsageError } from './exit.ts';

export interface StatusOptions {
  stateDir?: string;
  namespace?: string;
  json?: boolean;
}

async function findJob(name: string | undefined, { stateDir, namespace }: StatusOptions): Promise<StreamJob> {
  if (stateDir !== undefined && name === undefined && namespace === undefined) {
    const { StateDirectory } = await import('../operator/local/state-directory.ts');
    const job = await new StateDirectory(stateDir).read();
    if (!job) throw new UsageError(`No job has run in ${stateDir}`);
    return job;
  }
  if (stateDir !== undefined || name === undefined) {
    throw new UsageError('Give either --state-dir DIR, or the name of a StreamJob on the cluster');
  }
  const { KubeApi } = await import('../operator/kubernetes/kube-api.ts');
  const api = new KubeApi();
  const place = namespace ?? api.namespace;
  const job = await api.get<StreamJob>('streamjobs', place, name);
  if (!job) throw new UsageError(`There is no StreamJob ${name} in the namespace ${place}`);
  return job;
}

function describe({ metadata, status }: StreamJob): string {
  const { lastCheckpoint: checkpoint, lastRestore: restore, lastUpgrade: upgrade } = status ?? {};
  const ready = conditionOf(status, 'Ready');
  const isCurrent = status?.observedGeneration === metadata.generation;
  const rows = {
    Job: `${metadata.namespace}/${metadata.name}`,
    Phase: status?.phase,
    Ready:
      ready && isCurrent
        ? `${ready.status} (${ready.reason}): ${ready.message}`
        : 'Unknown: the spec has not been seen yet',
    Problem: status?.problem?.message === ready?.message ? undefined : status?.problem?.message,
    Restarts: status?.restarts,
    'Next attempt': status?.nextAttempt,
    Workers: status?.workers?.map(({ index, pid }) => `${index} (pid ${pid})`).join(', ') || undefined,
    Checkpoint: checkpoint && `${checkpoint.id} at ${checkpoint.time}, ${checkpoint.fullBytes} bytes`,
    Savepoint: status?.lastSavepoint?.path,
    Restore:
      restore &&
      `checkpoint ${restore.checkpointId}, ${restore.localBytes} bytes local, ${restore.downloadedBytes} downloaded`,
    Upgrade:
      upgrade &&
      `${upgrade.outcome} at ${upgrade.time}${upgrade.gapMs === undefined ? '' : `, gap ${upgrade.gapMs} ms`}`,
  };
  return Object.entries(rows)
    .filter(([, value]) => value !== undefined)
    .map(([label, value]) => `${label.padEnd(14)}${value}`)
    .join('\n');
}

export async function status(name: string | undefined, options: StatusOptions): Promise<void> {
  const job = await findJob(name, options);
  console.log(options.json ? JSON.stringify(job, null, 2) : describe(job));
}
