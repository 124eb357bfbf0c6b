import type { DeploymentPhase, JobReport, Problem, RestoreReport } from '../../api/job-control.ts';
import type { Logger } from '../sdk/connector.ts';
import type { Failure } from '../worker/protocol.ts';

/** The reasons that another version of the job might not have failed for. */
const OWN_FAULTS = ['WorkerFailed', 'WorkerUnresponsive', 'CodeInvalid'];

/** What a deployment knows of itself beyond the ledger. */
export class JobStatus {
  phase: DeploymentPhase = 'Starting';
  problem: Problem | undefined;
  fault: Problem | undefined;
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
  /** The last problem since the job last made progress. A checkpoint alone is not progress. */
  private unresolved: Problem | undefined;
  private readonly problemLog: Logger | undefined;

  constructor(problemLog: Logger | undefined) {
    this.problemLog = problemLog;
  }

  noteProblem({ reason, message }: Failure): void {
    this.problemLog?.warn(message);
    const occurrences = this.unresolved?.message === message ? this.unresolved.occurrences + 1 : 1;
    this.problem = { reason, message, occurrences, time: new Date().toISOString() };
    this.unresolved = this.problem;
    if (this.phase === 'Starting' || this.phase === 'Standby' || !OWN_FAULTS.includes(reason)) return;
    this.fault = { ...this.problem, occurrences: (this.fault?.occurrences ?? 0) + 1 };
  }

  /** For one that the job runs on with, and that therefore never counts as a repeat. */
  noteToleratedProblem({ reason, message }: Failure): void {
    this.problemLog?.warn(message);
    this.problem = { reason, message, occurrences: 1, time: new Date().toISOString() };
  }

  noteCheckpoint(isProgress: boolean): void {
    this.completedCheckpoints++;
    this.problem = undefined;
    if (isProgress) this.unresolved = undefined;
  }
}
