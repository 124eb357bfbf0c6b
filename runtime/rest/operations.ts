/** Flink's asynchronous operations: a savepoint, and a stop with one. */
import { hash } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../api/errors.ts';
import type { DeploymentPhase, JobReport, StopRequest } from '../../api/job-control.ts';
import { jobStorage } from '../../api/revision.ts';
import type { Coordinator } from '../coordinator/coordinator.ts';
import { exportInChild } from '../savepoint/export-process.ts';
import { checkTarget, locationOf } from '../savepoint/location.ts';
import { openStore } from '../storage/open-store.ts';
import { RestError } from './rest-error.ts';

/** After a stop the pods go, or `weir run` ends. They wait for the caller to fetch the outcome, and a moment longer. */
const AWAIT_POLL_MS = 15_000;
const AFTER_POLL_MS = 2000;
const WATCH_MS = 50;

/** It has neither while the work goes on. */
export interface Outcome {
  location?: string;
  cause?: string;
}

interface Stop {
  request: StopRequest;
  outcome: Outcome;
  /** Until then the operator is told that the job is still stopping. */
  holdUntil: number;
}

export class Operations {
  readonly #coordinator: Coordinator;
  readonly #scratch: string;
  #stop?: Stop;

  constructor(coordinator: Coordinator, scratch: string) {
    this.#coordinator = coordinator;
    this.#scratch = scratch;
  }

  async savepoint(requestId: string, directory: string): Promise<void> {
    if (this.#find(requestId)) return;
    const target = await this.#placeIn(directory, requestId);
    this.#requireRunning();
    try {
      this.#coordinator.savepoint({ requestId, target });
    } catch (error) {
      throw new RestError(409, messageOf(error));
    }
  }

  /** Without a directory, the savepoint is the one that every stop leaves in the job's own storage. */
  async stop(request: StopRequest, directory: string | undefined): Promise<void> {
    if (this.#stop?.request.requestId === request.requestId) return;
    if (this.#find(request.requestId)) throw new RestError(409, 'That triggerId has been used before');
    const target = directory === undefined ? undefined : await this.#placeIn(directory, request.requestId);
    this.#requireRunning();
    const stop: Stop = { request, outcome: {}, holdUntil: Number.POSITIVE_INFINITY };
    this.#stop = stop;
    this.#coordinator.stop(request);
    void this.#finishStop(request, target)
      .catch((error: unknown) => ({ cause: this.#coordinator.surroundings.log.failure(error, '').message }))
      .then((outcome) => Object.assign(stop, { outcome, holdUntil: performance.now() + AWAIT_POLL_MS }));
  }

  poll(requestId: string): Outcome {
    const outcome = this.#find(requestId);
    if (!outcome) throw new RestError(404, `There is no savepoint operation with triggerId=${requestId}`);
    const stop = this.#stop;
    if (stop?.outcome === outcome && Number.isFinite(stop.holdUntil))
      stop.holdUntil = Math.min(stop.holdUntil, performance.now() + AFTER_POLL_MS);
    return outcome;
  }

  /** As Flink has it, a stopped job has finished, and not before its savepoint is written. */
  phaseForCallers(phase: DeploymentPhase): DeploymentPhase {
    if (!this.#stop || this.#stop.outcome.cause !== undefined) return phase;
    return Number.isFinite(this.#stop.holdUntil) ? 'Finished' : 'Stopping';
  }

  /** Tells the operator that the stop is the user's wish, which it would otherwise undo. */
  reportForOperator(report: JobReport): JobReport {
    if (!this.#stop) return report;
    const phase = performance.now() < this.#stop.holdUntil ? 'Stopping' : report.phase;
    return { ...report, phase, userStop: this.#stop.request };
  }

  #find(requestId: string): Outcome | undefined {
    if (this.#stop?.request.requestId === requestId) return this.#stop.outcome;
    const progress = this.#coordinator.surroundings.savepoints.all.find((known) => known.requestId === requestId);
    if (progress?.state === 'Completed') return { location: progress.target };
    return progress && { cause: progress.cause };
  }

  #requireRunning(): void {
    const { status, stopRequest } = this.#coordinator.surroundings;
    const phase = stopRequest() ? 'Stopping' : status.phase;
    if (phase !== 'Running') throw new RestError(409, `The job is not running: it is in the phase ${phase}`);
  }

  /** Like Flink, it makes a folder of its own in the directory. */
  async #placeIn(directory: string, requestId: string): Promise<string> {
    const { revision, ledger, store, log } = this.#coordinator.surroundings;
    try {
      const name = `savepoint-${ledger.job!.jobId.slice(0, 6)}-${hash('sha256', requestId).slice(0, 12)}`;
      // Flink writes a local path as file:/folder, and scripts hand that back.
      const target = `${locationOf(directory.replace(/^file:\/(?!\/)/, 'file:///'))}/${name}`;
      await checkTarget(await openStore({ ...revision.storage, url: target }), store.url);
      return target;
    } catch (error) {
      throw new RestError(400, log.failure(error, '').message);
    }
  }

  /** The copy is of the very checkpoint that the job stopped with, so a job that starts from it repeats no output. */
  async #finishStop({ requestId }: StopRequest, target: string | undefined): Promise<Outcome> {
    const { revision, ledger, status } = this.#coordinator.surroundings;
    while (!['Stopped', 'Finished', 'Failed', 'Superseded'].includes(status.phase)) await sleep(WATCH_MS);
    const { savepoint, jobId } = ledger.job!;
    if (savepoint?.requestId !== requestId)
      return { cause: `The job has stopped without a savepoint: ${status.problem?.message ?? status.phase}` };
    if (target === undefined) return { location: savepoint.path };
    const storage = jobStorage(revision);
    const order = { requestId, target, storage, jobId, key: savepoint.key, scratch: join(this.#scratch, 'stop') };
    const exported = await exportInChild(order, new AbortController().signal);
    if ('cause' in exported)
      throw new Error(`The job has stopped with ${savepoint.path}, which could not be copied: ${exported.cause}`);
    return { location: target };
  }
}
