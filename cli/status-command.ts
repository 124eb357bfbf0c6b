/** `weir status`. */
import { conditionOf } from '../api/status.ts';
import type { StreamJob } from '../api/stream-job.ts';
import { describeRecord } from '../runtime/dataflow/step-error.ts';
import { UsageError } from './exit.ts';
import { findJob, type JobAddress } from './job-address.ts';

async function readJob(name: string | undefined, address: JobAddress): Promise<StreamJob> {
  const found = await findJob(name, address);
  if (typeof found !== 'string') return found.job;
  const { StateDirectory } = await import('../operator/local/state-directory.ts');
  const job = await new StateDirectory(found).read();
  if (!job) throw new UsageError(`No job has run in ${found}`);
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
    Alerts: status?.alerts?.map(({ name }) => name).join(', '),
    'Fails on': status?.repair?.failingRecord && `${describeRecord(status.repair.failingRecord)}: see weir skip`,
    Restarts: status?.restarts,
    'Next attempt': status?.nextAttempt,
    Workers: status?.workers?.map(({ index, pid }) => `${index} (pid ${pid})`).join(', ') || undefined,
    Checkpoint: checkpoint && `${checkpoint.id} at ${checkpoint.time}, ${checkpoint.fullBytes} bytes`,
    Savepoint: status?.lastSavepoint?.path,
    Schedule: status?.savepoints && (status.savepoints.problem ?? `${status.savepoints.kept.length} savepoints kept`),
    Autoscale: status?.autoscale && `${status.autoscale.recommended} recommended. ${status.autoscale.message}`,
    Restore:
      restore &&
      `checkpoint ${restore.checkpointId}, ${restore.localBytes} bytes local, ${restore.downloadedBytes} downloaded`,
    Upgrade:
      upgrade &&
      `${upgrade.outcome} at ${upgrade.time}${upgrade.fallback ? `, stopped first (${upgrade.fallback})` : ''}${upgrade.gapMs === undefined ? '' : `, gap ${upgrade.gapMs} ms`}`,
  };
  return Object.entries(rows)
    .filter(([, value]) => value !== undefined)
    .map(([label, value]) => `${label.padEnd(14)}${value}`)
    .join('\n');
}

export async function status(name: string | undefined, options: JobAddress & { json?: boolean }): Promise<void> {
  const job = await readJob(name, options);
  console.log(options.json ? JSON.stringify(job, null, 2) : describe(job));
}
