import type {
  DeploymentPhase,
  JobReport,
  LeadRequest,
  SavepointProgress,
  SavepointRequest,
  StopRequest,
} from '../../api/job-control.ts';
import type { Revision } from '../../api/revision.ts';
import { type JobRecord, Ledger } from '../checkpoint/ledger.ts';
import { changeCatalog, EMPTY_CATALOG } from '../state/descriptors.ts';
import type { Clock } from '../state/state-host.ts';
import type { ObjectStore } from '../storage/object-store.ts';
import { verifyCreateIfAbsent } from '../storage/verify.ts';
import type { Reporter } from '../supervisor/reporting.ts';
import type { Failure } from '../worker/protocol.ts';
import { INCOMPATIBLE } from './compatibility.ts';
import { Epoch } from './epoch.ts';
import { Follower, LEAD_LEASE_MS, type Leader } from './follower.ts';
import { JobStatus } from './job-status.ts';
import { reportOf } from './report.ts';
import { type RestorePoint, RestorePoints, UNUSABLE_SAVEPOINT } from './restore-point.ts';
import { SavepointRequests } from './savepoint-requests.ts';
import type { EpochSurroundings, Launch } from './surroundings.ts';
import { Tenure } from './tenure.ts';
import { type WorkerLink, WorkerPool } from './worker-pool.ts';

const STANDBY_RETRY_MS = 1000;
const WORKER_PATIENCE_MS = 30_000;
const LEAD_PATIENCE_MS = 10_000;
/** The reasons for which a deployment that has not taken the job over never will. */
const REFUSALS = ['CodeInvalid', 'StoredStateUnusable', INCOMPATIBLE, UNUSABLE_SAVEPOINT];

/**
 * Takes one deployment through its life: it checks the job as a standby, claims an epoch when it is activated, and after
 * a failure claims another as the restart strategy says. The ledger alone tells it where it stands.
 */
export class Coordinator {
  readonly status: JobStatus;
  pool: WorkerPool;
  private readonly revision: Revision;
  private readonly launch: Launch;
  private readonly store: ObjectStore;
  private readonly log: Reporter;
  private readonly ledger: Ledger;
  private readonly tenure: Tenure;
  private readonly restorePoints: RestorePoints;
  private readonly savepoints: SavepointRequests;
  private readonly clock: Clock;
  private readonly follower = new Follower();
  private activated = false;
  /** How many deployments had taken the job over, as far as this standby knew, when it was told to. */
  private authorisedAt: number | undefined;
  private stopRequest: StopRequest | undefined;
  private wakeUp: (() => void) | undefined;

  constructor(revision: Revision, launch: Launch, store: ObjectStore, log: Reporter) {
    const ledger = new Ledger(store);
    this.revision = revision;
    this.launch = launch;
    this.store = store;
    this.log = log;
    this.clock = launch.clock;
    this.ledger = ledger;
    this.status = new JobStatus(launch.operatorLogsProblems ? undefined : log);
    this.pool = new WorkerPool(revision.parallelism, log);
    this.tenure = new Tenure(ledger, revision, launch.deployment);
    this.restorePoints = new RestorePoints(revision, launch, store, ledger);
    this.savepoints = new SavepointRequests({
      ledger,
      storage: { ...revision.storage, url: store.url },
      scratch: launch.scratch,
      log,
      wantCheckpoint: () => this.requestCheckpoint(),
    });
  }

  get wantsWorkers(): boolean {
    return !this.pool.signal.aborted;
  }

  addWorker(index: number, link: WorkerLink): void {
    this.pool.add(index, link);
  }

  activate(): void {
    this.noteAuthorisation();
    this.activated = true;
    this.pool.changed();
  }

  stop(request: StopRequest): void {
    this.stopRequest ??= request;
    this.pool.changed();
    this.wakeUp?.();
  }

  follow(leader: Leader, requestId?: string): void {
    if (requestId !== undefined) this.noteAuthorisation();
    this.follower.follow(leader, requestId);
    this.pool.changed();
  }

  /** Serves the standby that follows this deployment. It waits only so long, and the standby asks again. */
  async lead({ after }: LeadRequest): Promise<{ ended: boolean }> {
    const { status, pool } = this;
    status.followedUntil = performance.now() + LEAD_LEASE_MS;
    if (after === 'checkpoint' && status.phase === 'Running') this.requestCheckpoint();
    if (typeof after === 'object') this.stop({ requestId: after.stop });
    const isServed = (): boolean =>
      typeof after !== 'object' &&
      (after === undefined || status.phase !== 'Running' || !(status.checkpointRequested || status.checkpointing));
    // A stop ends the pool as soon as the ledger has it.
    await pool.until(isServed, LEAD_PATIENCE_MS).catch(() => {});
    return { ended: this.tenure.ending !== undefined };
  }

  /** Has the next checkpoint begin as soon as it can. */
  requestCheckpoint(): void {
    this.status.checkpointRequested = true;
    this.pool.changed();
  }

  /** Tells how far the request has come, whether or not it is new. Throws if it cannot be taken. */
  savepoint(request: SavepointRequest): SavepointProgress {
    return this.savepoints.submit(request);
  }

  report(): JobReport {
    const following = this.status.phase === 'Standby' ? this.follower.state : undefined;
    return { ...reportOf(this.launch, this.tenure, this.surroundings), following };
  }

  /** Resolves when the deployment has nothing more to do. */
  async run(): Promise<void> {
    const { status } = this;
    let ending: DeploymentPhase | undefined;
    while (ending === undefined) {
      try {
        ending = await this.attempt();
      } catch (error) {
        this.pool.fail(this.log.failure(error, 'CoordinatorFailed'));
        ending = await this.recover(this.pool.signal.reason as Failure);
      }
    }
    this.pool.fail({ reason: 'Ended', message: 'the deployment has ended' });
    this.savepoints.close();
    if (ending === 'Failed' && !status.problem)
      status.noteProblem({ reason: 'WorkerFailed', message: this.ledger.job!.cause! });
    status.phase = ending;
    status.nextAttempt = undefined;
  }

  get surroundings(): EpochSurroundings {
    const { revision, store, ledger, pool, status, savepoints, log, clock } = this;
    return { revision, store, ledger, pool, status, savepoints, log, clock, stopRequest: () => this.stopRequest };
  }

  private get isFinished(): boolean {
    return this.ledger.job?.status === 'finished' && !this.restorePoints.rewinds;
  }

  private noteAuthorisation(): void {
    if (this.status.phase === 'Standby') this.authorisedAt ??= this.ledger.job?.takeOvers ?? 0;
  }

  private get isOvertaken(): boolean {
    return (
      !this.tenure.hasClaimed && (this.ledger.job?.takeOvers ?? 0) > (this.authorisedAt ?? Number.POSITIVE_INFINITY)
    );
  }

  /** It may have been cut off and replaced, and must not fence its replacement. An operator that still wants it says so. */
  private awaitNewAuthorisation(): undefined {
    this.activated = false;
    this.authorisedAt = undefined;
    this.follower.withdrawAuthorisation();
    this.status.phase = 'Starting';
  }

  private async attempt(): Promise<DeploymentPhase | undefined> {
    const { ledger, tenure, pool, status, savepoints } = this;
    await ledger.read();
    if (tenure.ending) return tenure.ending;
    if (tenure.wasInterrupted)
      return this.recover({
        reason: 'CoordinatorRestarted',
        message: 'the pod that hosts the coordinator was restarted',
      });
    await this.awaitWorkers();
    if (!tenure.hasClaimed && !this.activated && !this.stopRequest) await this.standBy();
    if (this.stopRequest) return this.stopWithoutSavepoint();

    status.phase = 'Restoring';
    status.nextAttempt = undefined;
    let start: RestorePoint;
    let head: JobRecord | undefined;
    do {
      head = await ledger.read();
      if (tenure.ending) return tenure.ending;
      if (this.isOvertaken) return this.awaitNewAuthorisation();
      status.alreadyFinished = this.isFinished;
      if (status.alreadyFinished) return 'Finished';
      start = await this.restorePoints.choose(pool.description());
      // Without workers, the claim would only fence a deployment that may still be doing well.
      pool.signal.throwIfAborted();
      // The claim must follow the very record that the choice was made from.
    } while (ledger.job !== head || !(await tenure.claim({ ...start.claim, exports: savepoints.inheriting() })));
    this.logStart(start);
    savepoints.exportPinned();
    await new Epoch(start, this.surroundings).run();
    return tenure.ending;
  }

  private logStart({ checkpoint, savepoint }: RestorePoint): void {
    const { fromSavepoint } = this.revision;
    const origin = savepoint ? `the savepoint ${savepoint}` : checkpoint?.parts.length && `checkpoint ${checkpoint.id}`;
    const aside = fromSavepoint && !savepoint ? `, since the job has started from ${fromSavepoint} before` : '';
    this.log.info(`epoch ${this.ledger.job!.epoch} starts ${origin ? `from ${origin}${aside}` : 'with no state'}`);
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
    await this.ledger.read();
    let start: RestorePoint | undefined;
    if (!this.isFinished) {
      start = await this.restorePoints.choose(pool.description());
      await Promise.all([verifyCreateIfAbsent(this.store), pool.all(({ api }) => api.check())]);
    }
    status.phase = 'Standby';
    status.problem = undefined;
    const isOver = (): boolean => this.activated || this.stopRequest !== undefined;
    await pool.until(() => isOver() || this.follower.hasLeader);
    if (isOver()) return;
    const loadAhead = async (): Promise<void> => {
      await this.ledger.read();
      await this.loadAhead(pool, this.restorePoints.rewinds ? start : undefined);
    };
    await this.follower.run({ pool, isOver, loadAhead, activate: () => this.activate(), log: this.log });
  }

  /** Has the workers load the state that the next epoch is likely to start from. */
  private async loadAhead(pool: WorkerPool, known?: RestorePoint): Promise<void> {
    const description = pool.description();
    const { checkpoint, claim } = known ?? (await this.restorePoints.choose(description));
    const change = changeCatalog(checkpoint?.catalog ?? EMPTY_CATALOG, description.states, this.clock.now());
    await pool.all(({ api }) => api.loadAhead({ ...change, keyGroups: claim.keyGroups, checkpoint }));
  }

  /** Deals with a failed attempt, and gives the final phase if there is not to be another. */
  private async recover(failure: Failure): Promise<DeploymentPhase | undefined> {
    const { status, tenure } = this;
    status.noteProblem(failure);
    if (!tenure.hasClaimed && REFUSALS.includes(failure.reason)) return 'Refused';
    if (this.stopRequest) return this.stopWithoutSavepoint();
    if (!tenure.hasClaimed && !this.activated) {
      status.phase = 'Starting';
      return this.pause(Date.now() + STANDBY_RETRY_MS);
    }
    status.phase = 'Restarting';
    const { canRestart, history } = tenure.countFailure();
    if (!canRestart) return (await this.tryToRecord('end', { status: 'failed', cause: failure.message })) ?? 'Failed';
    const ending = await this.tryToRecord('restart', { cause: failure.message });
    if (ending) return ending;
    status.nextAttempt = new Date(history.restartAt).toISOString();
    return this.pause(history.restartAt);
  }

  /** The next attempt's workers start and load the state meanwhile, so that they are ready when the time is up. */
  private async pause(until: number): Promise<DeploymentPhase | undefined> {
    if (this.pool.signal.aborted) this.pool = new WorkerPool(this.revision.parallelism, this.log);
    const { pool } = this;
    // Whatever goes wrong here goes wrong again in the attempt, which reports it.
    if (this.tenure.isNamed) {
      pool
        .until(() => pool.missing.length === 0)
        .then(() => (this.status.phase === 'Restarting' ? this.loadAhead(pool) : undefined))
        .catch(() => {});
    }
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, this.stopRequest ? 0 : Math.max(until - Date.now(), 0));
    this.wakeUp = resolve;
    await promise;
    clearTimeout(timer);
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
    await this.tenure
      .record(event, () => ({ ...change, exports: this.savepoints.entries }))
      .catch((error: unknown) =>
        this.log.warn(`could not write to the ledger: ${this.log.failure(error, '').message}`),
      );
    return this.tenure.ending;
  }
}
