import type { DeploymentPhase, JobReport, Problem, RestoreReport } from '../../api/job-control.ts';
import type { Failure } from '../worker/protocol.ts';

/** What a deployment knows of itself beyond the ledger. */
export class JobStatus {
  phase: DeploymentPhase = 'Starting';
  problem: Problem | undefined;
  nextAttempt: string | undefined;
  alreadyFinished = false;
  lastRestore: RestoreReport | undefined;
  processingSince: JobReport['processingSince'];
  processingUntil: JobReport['processingUntil'];
  checkpointRequested = false;
  completedCheckpoints = 0;
  failedCheckpoints = 0;
  /** The last problem since the job last made progress. A checkpoint alone is not progress. */
  private unresolved: Problem | undefined;

  noteProblem({ reason, message }: Failure): void {
    const occurrences = this.unresolved?.message === message ? this.unresolved.occurrences + 1 : 1;
    this.problem = { reason, message, occurrences, time: new Date().toISOString() };
    this.unresolved = this.problem;
  }

  noteCheckpoint(isProgress: boolean): void {
    this.completedCheckpoints++;
    this.problem = undefined;
    if (isProgress) this.unresolved = undefined;
  }
}
