import { randomBytes } from 'node:crypto';
import type { DeploymentPhase, JobReport, StopRequest } from '../../api/job-control.ts';
import type { PodAssignment, Revision } from '../../api/revision.ts';
import { type JobRecord, Ledger, LostRaceError } from '../checkpoint/ledger.ts';
import { type Checkpoint, readCheckpoint } from '../checkpoint/manifest.ts';
import { defaultKeyGroups } from '../state/key-groups.ts';
import type { ObjectStore } from '../storage/object-store.ts';
import { verifyCreateIfAbsent } from '../storage/verify.ts';
import type { Reporter } from '../supervisor/reporting.ts';
import type { Failure } from '../worker/protocol.ts';
import { checkCompatibility, INCOMPATIBLE } from './compatibility.ts';
import { Epoch } from './epoch.ts';
import { JobStatus } from './job-status.ts';
import { afterFailure, type RestartHistory } from './restart-strategy.ts';
import { type WorkerLink, WorkerPool } from './worker-pool.ts';

const STANDBY_RETRY_MS = 1000;
const WORKER_PATIENCE_MS = 30_000;
const DEPLOYMENTS_REMEMBERED = 100;
const ENDINGS = { stopped: 'Stopped', finished: 'Finished', failed: 'Failed' } as const;

type Launch = Pick<PodAssignment, 'deployment' | 'dropState'>;

/**
 * Takes one deployment through its life: it checks the job as a standby, claims an epoch when it is activated, and after
 * a failure claims another as the restart strategy says. The ledger alone tells it where it stands.
 */
export class Coordinator {
  readonly status = new JobStatus();
  pool: WorkerPool;
  private readonly revision: Revision;
  private readonly assignment: Launch;
  private readonly store: ObjectStore;
  private readonly ledger: Ledger;
  private readonly log: Reporter;
  private activated = false;
  private stopRequest: StopRequest | undefined;
  /** Whether this process has written to the ledger, or tried to. */
  private hasWritten = false;
  private restartHistory: RestartHistory | undefined;
  /** Restarts that the ledger has yet to hear of. */
  private unrecordedRestarts = 0;
  private wakeUp: (() => void) | undefined;
  private over = false;

  constructor(revision: Revision, assignment: Launch, store: ObjectStore, log: Reporter) {
    this.revision = revision;
    this.assignment = assignment;
    this.store = store;
    this.ledger = new Ledger(store);
    this.log = log;
    this.pool = new WorkerPool(revision.parallelism, log);
  }

  get wantsWorkers(): boolean {
    return !this.over && !this.pool.signal.aborted;
  }

  addWorker(index: number, link: WorkerLink): void {
    this.pool.add(index, link);
  }

  activate(): void {
    this.activated = true;
    this.pool.changed();
  }

  stop(request: StopRequest): void {
    this.stopRequest ??= request;
    this.pool.changed();
    this.wakeUp?.();
  }

  /** Has the next checkpoint begin as soon as it can. */
  requestCheckpoint(): void {
    this.status.checkpointRequested = true;
    this.pool.changed();
  }

  report(): JobReport {
    const { job } = this.ledger;
    const { phase, problem, nextAttempt, alreadyFinished, lastRestore, processingSince, processingUntil } = this.status;
    const withoutKey = <T extends { key: string }>({ key, ...rest }: T): Omit<T, 'key'> => rest;
    const lastCheckpoint = job?.checkpoints.at(-1);
    return {
      deployment: this.assignment.deployment,
      revision: this.revision.id,
      phase,
      problem,
      restarts: (job?.restarts ?? 0) + this.unrecordedRestarts,
      nextAttempt,
      hasCheckpointed: alreadyFinished || (this.isNamed && job!.hasCheckpointed),
      alreadyFinished,
      lastCheckpoint: lastCheckpoint && withoutKey(lastCheckpoint),
      lastSavepoint: job?.savepoint && withoutKey(job.savepoint),
      lastRestore,
      processingSince,
      processingUntil,
      workers: this.pool.signal.aborted
        ? []
        : this.pool.members.flatMap((m) => (m?.hello ? [{ index: m.index, pid: m.hello.pid }] : [])),
    };
  }

  /** Resolves when the deployment has nothing more to do. */
  async run(): Promise<void> {
    let ending: DeploymentPhase | undefined;
    while (ending === undefined) {
      try {
        ending = await this.attempt();
      } catch (error) {
        this.pool.fail(this.log.failure(error, 'CoordinatorFailed'));
        const { reason, message } = this.pool.signal.reason as Failure;
        ending = await this.recover({ reason, message });
      }
    }
    this.over = true;
    this.pool.fail({ reason: 'Ended', message: 'the deployment has ended' });
    this.status.phase = ending;
    this.status.nextAttempt = undefined;
  }

  /** Whether the ledger's head names this deployment. */
  private get isNamed(): boolean {
    return this.ledger.job?.deployments.at(-1) === this.assignment.deployment;
  }

  private get hasClaimed(): boolean {
    return this.ledger.job?.deployments.includes(this.assignment.deployment) ?? false;
  }

  /** The phase in which the ledger's head leaves this deployment, if it leaves it nothing to do. */
  private ending(): DeploymentPhase | undefined {
    const { job, wroteHead } = this.ledger;
    if (job === undefined || !this.hasClaimed) return undefined;
    // A replacement of this very pod supersedes it too.
    if (!this.isNamed || (this.hasWritten && !wroteHead)) return 'Superseded';
    if (job.status === 'failed' && !this.status.problem)
      this.status.noteProblem({ reason: 'WorkerFailed', message: job.cause! });
    return job.status === 'running' ? undefined : ENDINGS[job.status];
  }

  private async attempt(): Promise<DeploymentPhase | undefined> {
    const { revision, store, ledger, pool, status, log } = this;
    await ledger.read();
    if (this.ending()) return this.ending();
    if (this.hasClaimed && this.restartHistory === undefined && !this.hasWritten) {
      this.restartHistory = ledger.job!.restartHistory;
      return this.recover({
        reason: 'CoordinatorRestarted',
        message: 'the pod that hosts the coordinator was restarted',
      });
    }
    await this.awaitWorkers();
    if (!this.hasClaimed && !this.activated) await this.standBy();
    if (this.stopRequest && status.phase !== 'Restoring') return this.stopWithoutSavepoint();

    status.phase = 'Restoring';
    status.nextAttempt = undefined;
    let restored: Checkpoint | undefined;
    do {
      await ledger.read();
      if (this.ending()) return this.ending();
      status.alreadyFinished = ledger.job?.status === 'finished';
      if (status.alreadyFinished) return 'Finished';
      restored = await this.checkedCheckpoint();
    } while (!(await this.claim()));
    log.info(`epoch ${ledger.job!.epoch} starts ${restored ? `from checkpoint ${restored.id}` : 'with no state'}`);
    await new Epoch(restored, {
      revision,
      store,
      ledger,
      pool,
      status,
      log,
      stopRequest: () => this.stopRequest,
    }).run();
    return this.ending();
  }

  private async awaitWorkers(): Promise<void> {
    const { pool } = this;
    const isDone = (): boolean => pool.missing.length === 0 || this.stopRequest !== undefined;
    await pool.until(isDone, WORKER_PATIENCE_MS);
    if (!isDone())
      this.status.noteProblem({ reason: 'WorkersMissing', message: `waiting for worker ${pool.missing.join(', ')}` });
    await pool.until(isDone);
  }

  /** Finds out all that it can without disturbing the deployment that runs the job now. */
  private async standBy(): Promise<void> {
    const { pool, status } = this;
    if (this.stopRequest) return;
    if ((await this.ledger.read())?.status !== 'finished') {
      await this.checkedCheckpoint();
      await Promise.all([verifyCreateIfAbsent(this.store), pool.members[0]!.api.check()]);
    }
    status.phase = 'Standby';
    status.problem = undefined;
    await pool.until(() => this.activated || this.stopRequest !== undefined);
  }

  /** The newest checkpoint, once this revision is known to fit it, with only the transactions that are still open. */
  private async checkedCheckpoint(): Promise<Checkpoint | undefined> {
    const { revision, assignment, ledger } = this;
    const { job } = ledger;
    const description = this.pool.description();
    const key = job?.checkpoints.at(-1)?.key;
    let checkpoint: Checkpoint | undefined;
    try {
      checkpoint = key === undefined ? undefined : await readCheckpoint(this.store, key);
    } catch (error) {
      // The running deployment may have moved on and deleted it.
      if ((await ledger.read())?.checkpoints.at(-1)?.key !== key) return this.checkedCheckpoint();
      throw error;
    }
    if (checkpoint) {
      const replacements = job!.uncommitted;
      const open = replacements ? checkpoint.transactions : [];
      checkpoint.transactions = open.map((stored, i) => ({
        ...stored,
        transaction: replacements![i] ?? stored.transaction,
      }));
    }
    checkCompatibility(
      { revision, description, mayDrop: (uid) => assignment.dropState.includes(uid) },
      this.keyGroups,
      checkpoint,
    );
    return checkpoint;
  }

  /** They are fixed by the first checkpoint, since no state exists before it. */
  private get keyGroups(): number {
    const { job } = this.ledger;
    const { maxParallelism, parallelism } = this.revision;
    return job?.checkpoints.length ? job.keyGroups : (maxParallelism ?? defaultKeyGroups(parallelism));
  }

  /** False when the previous owner wrote first. */
  private async claim(): Promise<boolean> {
    const { revision, assignment, ledger, isNamed } = this;
    const { job } = ledger;
    const epoch = (job?.epoch ?? 0) + 1;
    // One transaction is open, one awaits its commit, and each tolerated failure leaves another waiting.
    const shape = { epoch, parallelism: revision.parallelism, slots: revision.checkpoint.tolerableFailures + 2 };
    try {
      await this.append('epoch', {
        jobId: randomBytes(16).toString('hex'),
        keyHash: 'murmur3',
        checkpoints: [],
        restarts: 0,
        ...job,
        keyGroups: this.keyGroups,
        epoch,
        deployments: isNamed
          ? job!.deployments
          : [...(job?.deployments ?? []), assignment.deployment].slice(-DEPLOYMENTS_REMEMBERED),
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

  private async append(event: 'epoch' | 'restart' | 'end', job: JobRecord): Promise<void> {
    const restarts = job.restarts + this.unrecordedRestarts;
    await this.ledger.append(event, { ...job, restarts, restartHistory: this.restartHistory });
    this.hasWritten = true;
    this.unrecordedRestarts = 0;
  }

  /** Deals with a failed attempt, and gives the final phase if there is not to be another. */
  private async recover(failure: Failure): Promise<DeploymentPhase | undefined> {
    const { status, log } = this;
    const isRefusal = !this.hasClaimed && (failure.reason === 'CodeInvalid' || failure.reason === INCOMPATIBLE);
    const wasStandby = !this.hasClaimed && !this.activated;
    status.noteProblem(failure);
    log.warn(failure.message);
    if (isRefusal) return 'Refused';
    if (this.stopRequest) return this.stopWithoutSavepoint();
    status.phase = wasStandby ? 'Starting' : 'Restarting';
    if (wasStandby) return this.pause(Date.now() + STANDBY_RETRY_MS);

    const { canRestart, history } = afterFailure(this.revision.restart, this.restartHistory, Date.now());
    this.restartHistory = history;
    if (canRestart) this.unrecordedRestarts++;
    const ending = await (canRestart
      ? this.tryToRecord('restart', {})
      : this.tryToRecord('end', { status: 'failed', cause: failure.message }));
    if (ending || !canRestart) return ending ?? 'Failed';
    status.nextAttempt = new Date(history.restartAt).toISOString();
    return this.pause(history.restartAt);
  }

  /** The next attempt's workers start meanwhile, so that they are ready when the time is up. */
  private async pause(until: number): Promise<DeploymentPhase | undefined> {
    if (this.pool.signal.aborted) this.pool = new WorkerPool(this.revision.parallelism, this.log);
    await new Promise<void>((resolve) => {
      this.wakeUp = resolve;
      setTimeout(resolve, this.stopRequest ? 0 : until - Date.now());
    });
    return this.stopRequest && this.stopWithoutSavepoint();
  }

  /** For a job that is not running. Its successor starts from the last checkpoint and finishes any commit. */
  private async stopWithoutSavepoint(): Promise<DeploymentPhase> {
    return (await this.tryToRecord('end', { status: 'stopped' })) ?? 'Stopped';
  }

  /** Storage may be the very thing that has failed, so this does not insist. It gives the phase that the ledger implies. */
  private async tryToRecord(
    event: 'restart' | 'end',
    change: Partial<JobRecord>,
  ): Promise<DeploymentPhase | undefined> {
    try {
      const job = await this.ledger.read();
      if (job && this.isNamed && !this.ending()) await this.append(event, { ...job, ...change });
    } catch (error) {
      this.log.warn(`could not write to the ledger: ${this.log.failure(error, '').message}`);
    }
    return this.ending();
  }
}
