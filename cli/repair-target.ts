/** Hands repairs to a job, wherever it runs. They wait in its spec or its state folder until a launch accepts them. */
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { MOST_REPAIRS, type Repair, type RepairStatus } from '../api/repair.ts';
import { conditionOf } from '../api/status.ts';
import { PLURAL, type StreamJob } from '../api/stream-job.ts';
import { say, UsageError } from './exit.ts';
import { type ClusterJob, findJob, type JobAddress } from './job-address.ts';

const POLL_MS = 200;
const PATIENCE_MS = 10 * 60_000;

export interface RepairView {
  job: StreamJob | undefined;
  status: RepairStatus | undefined;
  requests: Repair[];
  /** Nothing is launched until it is resumed or run again. */
  isStopped: boolean;
}

export interface RepairTarget {
  /** What starts it when it is stopped. */
  readonly howToStart: string;
  view(): Promise<RepairView>;
  /** Has a job that is not stopped launched again. */
  save(requests: Repair[]): Promise<void>;
  /** Checks a path to go back to, and tells which input each split would read again. Only where storage is in reach. */
  preview?(path: string): Promise<{ path: string; time: string; rereads: string[] }>;
}

export interface Outcome extends Repair {
  /** `Waiting` for the job's next start, or `Accepted` by its ledger. */
  state: 'Waiting' | 'Accepted';
}

export async function findTarget(name: string | undefined, address: JobAddress): Promise<RepairTarget> {
  const found = await findJob(name, address);
  return typeof found === 'string' ? (await import('./local-repairs.ts')).localTarget(found) : clusterTarget(found);
}

function clusterTarget({ api, job: first }: ClusterJob): RepairTarget {
  const { namespace, name } = first.metadata;
  return {
    howToStart: `weir resume ${name} -n ${namespace}`,
    async view() {
      const job = await api.get<StreamJob>(PLURAL, namespace, name);
      if (!job) throw new Error('The job has been deleted meanwhile');
      const requests = (job.spec.repairs ?? []) as Repair[];
      return { job, status: job.status?.repair, requests, isStopped: job.spec.suspend === true };
    },
    async save(repairs) {
      await api.patch(PLURAL, first, { spec: { repairs: repairs.length > 0 ? repairs : null } });
    },
  };
}

export function waitingIn({ requests, status }: RepairView): Repair[] {
  return requests.filter(({ id }) => !status?.accepted.includes(id));
}

/** A request that the job refuses is taken back, as it would stand in the way of every later launch. */
export async function submit(target: RepairTarget, wish: Omit<Repair, 'id'>): Promise<Outcome> {
  const repair = { id: randomBytes(6).toString('hex'), ...wish };
  const before = await target.view();
  const others = waitingIn(before).filter(({ restore }) => restore === undefined || wish.restore === undefined);
  if (others.length >= MOST_REPAIRS)
    throw new UsageError(`${MOST_REPAIRS} repairs are waiting already: start the job with ${target.howToStart}`);
  await target.save([...others, repair]);
  if (!before.isStopped) say('Launching the job again for this');
  const generation = (before.job?.metadata.generation ?? 0) + 1;
  for (const giveUpAt = Date.now() + PATIENCE_MS; Date.now() < giveUpAt; await sleep(POLL_MS)) {
    const now = await target.view();
    if (now.status?.accepted.includes(repair.id)) return { ...repair, state: 'Accepted' };
    const refusal = refusalOf(now.job, generation);
    if (refusal !== undefined) {
      await target.save(now.requests.filter(({ id }) => id !== repair.id));
      throw new Error(`The job refused, so the request is taken back: ${refusal}`);
    }
    if (!now.isStopped) continue;
    say(`The job is not running. This takes effect when it next starts: ${target.howToStart}`);
    return { ...repair, state: 'Waiting' };
  }
  throw new Error('The request stands, but no launch has accepted it for 10 minutes: see weir status');
}

function refusalOf(job: StreamJob | undefined, generation: number): string | undefined {
  const { blocked } = job?.status ?? {};
  if (blocked && blocked.generation >= generation) return blocked.message;
  const condition = conditionOf(job?.status, 'UpgradeBlocked');
  return condition?.status === 'True' && condition.observedGeneration >= generation ? condition.message : undefined;
}
