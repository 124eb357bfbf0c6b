import type { JobReport, SavepointProgress, SavepointReport } from '../../api/job-control.ts';
import type { JobRecord } from '../checkpoint/ledger.ts';
import { repairStatusOf } from './repair-records.ts';
import type { EpochSurroundings, Launch } from './surroundings.ts';
import type { Tenure } from './tenure.ts';

/** What a deployment tells its operator. */
export function reportOf(
  { deployment, reset }: Launch,
  tenure: Tenure,
  { revision, store, ledger: { job }, status, pool, savepoints: { all: savepoints } }: EpochSurroundings,
): JobReport {
  const { phase, problem, nextAttempt, alreadyFinished, lastRestore, processingSince, processingUntil } = status;
  const lastCheckpoint = job?.checkpoints.at(-1);
  const members = pool.signal.aborted ? [] : pool.members;
  return {
    deployment,
    revision: revision.id,
    parallelism: revision.parallelism,
    fromSavepoint: revision.fromSavepoint,
    reset,
    phase,
    problem,
    fault: status.fault,
    restarts: tenure.restarts,
    nextAttempt,
    hasCheckpointed: alreadyFinished || (tenure.isNamed && job!.hasCheckpointed),
    alreadyFinished,
    lastCheckpoint: lastCheckpoint && withoutKey(lastCheckpoint),
    lastSavepoint: newestSavepoint(job, savepoints),
    savepoints,
    load: job && phase === 'Running' ? pool.load.report(job) : undefined,
    repair: job && { ...repairStatusOf(job, store.url), failingRecord: status.failingRecord },
    lastRestore,
    processingSince,
    processingUntil,
    unbounded: pool.members.find((member) => member?.hello)?.hello?.description.unbounded,
    workers: members.flatMap((member) => (member?.hello ? [{ index: member.index, pid: member.hello.pid }] : [])),
  };
}

function newestSavepoint(job: JobRecord | undefined, requests: SavepointProgress[]): SavepointReport | undefined {
  const stop = job?.savepoint && withoutKey(job.savepoint);
  const exported = requests.findLast(({ state }) => state === 'Completed');
  if (exported === undefined || (stop && stop.checkpointId >= exported.checkpointId!)) return stop;
  const { target, time, checkpointId, requestId } = exported;
  return { path: target, time: time!, checkpointId: checkpointId!, requestId };
}

function withoutKey<T extends { key: string }>({ key, ...rest }: T): Omit<T, 'key'> {
  return rest;
}
