import type { ExceptionEntry } from '../../api/diagnostics.ts';
import type { DeploymentPhase, JobReport, Problem, RestoreReport } from '../../api/job-control.ts';
import { CheckpointLog } from '../observe/checkpoint-log.ts';
import type { Logger } from '../sdk/connector.ts';
import type { Failure } from '../worker/protocol.ts';

/** The reasons that another version of the job might not have failed for. */
const OWN_FAULTS = ['WorkerFailed', 'WorkerUnresponsive', 'CodeInvalid'];
const EXCEPTIONS_KEPT = 32;

/** What a deployment knows of itself beyond the ledger. */
export class JobStatus {
  phase: DeploymentPhase = 'Starting';
  problem: Problem | undefined;
  fault: Problem | undefined;
  failingRecord: Failure['record'];
  nextAttempt: string | undefined;
  alreadyFinished = false;
  lastRestore: RestoreReport | undefined;
  processingSince: JobReport['processingSince'];
  processingUntil: JobReport['processingUntil'];
  checkpointRequested = false;
  /** Whether a checkpoint that was not the last is under way. */
  checkpointing = false;
  /** Until when, in `performance.now()` time, a standby is taken to be following. */
  followedUntil = 0;
  completedCheckpoints = 0;
  failedCheckpoints = 0;
  restores = 0;
  /** When the latest epoch began to process records. */
  runningSince: number | undefined;
  readonly checkpoints = new CheckpointLog();
  exceptions: ExceptionEntry[] = [];
  /** The last problem since the job last made progress. A checkpoint alone is not progress. */
  private unresolved: Problem | undefined;
  private readonly problemLog: Logger | undefined;

  constructor(problemLog: Logger | undefined) {
    this.problemLog = problemLog;
  }

  noteProblem({ reason, message, record }: Failure): void {
    this.failingRecord = record ?? this.failingRecord;
    this.problemLog?.warn(message);
    this.noteException({ reason, message });
    // A replay fails in the same way, but can put the record's position in front.
    const { unresolved } = this;
    const occurrences = unresolved && message.endsWith(unresolved.message) ? unresolved.occurrences + 1 : 1;
    this.problem = { reason, message, occurrences, time: new Date().toISOString() };
    this.unresolved = this.problem;
    if (this.phase === 'Starting' || this.phase === 'Standby' || !OWN_FAULTS.includes(reason)) return;
    this.fault = { ...this.problem, occurrences: (this.fault?.occurrences ?? 0) + 1 };
  }

  /** For one that the job runs on with, and that therefore never counts as a repeat. */
  noteToleratedProblem({ reason, message }: Failure): void {
    this.problemLog?.warn(message);
    this.noteException({ reason, message });
    this.problem = { reason, message, occurrences: 1, time: new Date().toISOString() };
  }

  noteCheckpoint(isProgress: boolean): void {
    this.completedCheckpoints++;
    this.problem = undefined;
    if (!isProgress) return;
    this.unresolved = undefined;
    this.failingRecord = undefined;
  }

  noteFailedCheckpoint(): void {
    this.failedCheckpoints++;
    this.checkpoints.failedInARow++;
  }

  private noteException(failure: Failure): void {
    const repeated = this.exceptions.at(-1)?.message === failure.message ? this.exceptions.pop() : undefined;
    const entry = { ...failure, time: Date.now(), occurrences: (repeated?.occurrences ?? 0) + 1 };
    this.exceptions = [...this.exceptions, entry].slice(-EXCEPTIONS_KEPT);
  }
}
