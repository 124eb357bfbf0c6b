import { randomBytes } from 'node:crypto';
import type { DeploymentPhase } from '../../api/job-control.ts';
import type { Revision } from '../../api/revision.ts';
import { type JobRecord, type Ledger, LostRaceError } from '../checkpoint/ledger.ts';
import { withStory } from '../observe/timeline.ts';
import { afterFailure, type RestartDecision, type RestartHistory } from './restart-strategy.ts';

const DEPLOYMENTS_REMEMBERED = 100;
const RECORD_ATTEMPTS = 3;
const ENDINGS = { stopped: 'Stopped', finished: 'Finished', failed: 'Failed' } as const;

/** One deployment's hold on the job, as the ledger's head has it: its claims, its restarts and its end. */
export class Tenure {
  private readonly ledger: Ledger;
  private readonly revision: Revision;
  private readonly deployment: string;
  /** Whether a record by this process is known to have landed. */
  private hasWritten = false;
  private history: RestartHistory | undefined;
  /** It runs ahead of the ledger's count while storage is down. */
  private countedRestarts = 0;

  constructor(ledger: Ledger, revision: Revision, deployment: string) {
    this.ledger = ledger;
    this.revision = revision;
    this.deployment = deployment;
  }

  /** Whether the job is this deployment's now. */
  get isNamed(): boolean {
    return this.ledger.job?.deployments.at(-1) === this.deployment;
  }

  get hasClaimed(): boolean {
    return this.ledger.job?.deployments.includes(this.deployment) ?? false;
  }

  /** Whether an earlier process of this deployment had the job, and its death has yet to be counted. */
  get wasInterrupted(): boolean {
    return this.hasClaimed && this.history === undefined && !this.hasWritten;
  }

  get restarts(): number {
    const recorded = this.ledger.job?.restarts ?? 0;
    return this.ending === 'Superseded' ? recorded : Math.max(recorded, this.countedRestarts);
  }

  /** The phase in which the ledger's head leaves this deployment, if it leaves it nothing to do. */
  get ending(): DeploymentPhase | undefined {
    const { job, wroteHead } = this.ledger;
    if (job === undefined || !this.hasClaimed) return undefined;
    // A replacement of this very pod supersedes it too.
    if (!this.isNamed || (this.hasWritten && !wroteHead)) return 'Superseded';
    return job.status === 'running' ? undefined : ENDINGS[job.status];
  }

  /** Begins an epoch. False when the previous owner wrote first. */
  async claim(start: Partial<JobRecord> & Pick<JobRecord, 'keyGroups' | 'exports'>): Promise<boolean> {
    const { revision, isNamed } = this;
    const { job } = this.ledger;
    const epoch = (job?.epoch ?? 0) + 1;
    // One transaction is open, one awaits its commit, and each tolerated failure leaves another waiting.
    const shape = { epoch, parallelism: revision.parallelism, slots: revision.checkpoint.tolerableFailures + 2 };
    const deployments = [...(job?.deployments ?? []), ...(isNamed ? [] : [this.deployment])];
    try {
      await this.append('epoch', {
        jobId: randomBytes(16).toString('hex'),
        keyHash: 'murmur3',
        checkpoints: [],
        rewinds: [],
        restarts: 0,
        ...job,
        ...start,
        epoch,
        deployments: deployments.slice(-DEPLOYMENTS_REMEMBERED),
        takeOvers: (job?.takeOvers ?? 0) + (isNamed ? 0 : 1),
        launch: { revision: revision.id, parallelism: revision.parallelism },
        status: 'running',
        cause: undefined,
        hasCheckpointed: isNamed && job!.hasCheckpointed,
        unsettled: [...(job?.unsettled ?? []), shape],
      });
      return true;
    } catch (error) {
      if (error instanceof LostRaceError) return false;
      throw error;
    }
  }

  /** Applies the restart strategy. This process's next record carries the result. */
  countFailure(): RestartDecision {
    const previous = this.history ?? (this.isNamed ? this.ledger.job!.restartHistory : undefined);
    const decision = afterFailure(this.revision.restart, previous, Date.now());
    this.history = decision.history;
    if (decision.canRestart) this.countedRestarts = this.restarts + 1;
    return decision;
  }

  /** Writes nothing unless the job is still this deployment's. */
  async record(event: 'restart' | 'end', change: () => Partial<JobRecord>): Promise<void> {
    // A write of the epoch that has just failed may still take the next number. A rival's shows in the next reading.
    for (let attempt = 1; ; attempt++) {
      const job = await this.ledger.read();
      if (!job || !this.isNamed || this.ending) return;
      try {
        return await this.append(event, { ...job, ...change() });
      } catch (error) {
        if (!(error instanceof LostRaceError) || attempt === RECORD_ATTEMPTS) throw error;
      }
    }
  }

  private async append(event: 'epoch' | 'restart' | 'end', job: JobRecord): Promise<void> {
    const told = withStory(event, this.ledger.job, job);
    await this.ledger.append(event, { ...told, restarts: this.restarts, restartHistory: this.history });
    this.hasWritten = true;
  }
}
