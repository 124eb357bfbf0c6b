import { messageOf } from '../../api/errors.ts';
import { JOB_PATHS, type JobReport, type LeadRequest } from '../../api/job-control.ts';
import type { Logger } from '../sdk/connector.ts';
import type { WorkerPool } from './worker-pool.ts';

/** The deployment that runs the job now, as its successor calls it. */
export type Leader = (request: LeadRequest) => Promise<{ ended: boolean }>;

/** A leader makes no new base until this long after the last call. */
export const LEAD_LEASE_MS = 30_000;
/** What the standby still lacks must take no longer than this to apply, for it to count as caught up. */
const CAUGHT_UP_MS = 1000;
/** Before a hand-over it tries for this, for as long as each round is clearly quicker than the last. */
const CLOSE_ENOUGH_MS = 20;
const IDLE_ROUND_MS = 1000;
const RETRY_MS = 50;

export function leaderAt(url: string, token: string): Leader {
  return async (request) => {
    const response = await fetch(new URL(JOB_PATHS.lead, url), {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: JSON.stringify(request),
      signal: AbortSignal.timeout(LEAD_LEASE_MS),
    });
    if (!response.ok) throw new Error(`it answered ${response.status}`);
    return { ended: ((await response.json()) as { ended?: boolean }).ended === true };
  };
}

export interface FollowerSurroundings {
  /** Has the workers apply the job's newest checkpoint. */
  loadAhead(): Promise<void>;
  /** Its waits reject once the standby's workers have failed. */
  pool: Pick<WorkerPool, 'until' | 'changed'>;
  /** Whether the standby has been activated or stopped. */
  isOver(): boolean;
  activate(): void;
  log: Logger;
}

/**
 * Keeps a standby's state close behind the running deployment's, and takes over from it when that is authorised. All of
 * this only saves time: the epoch's claim and restore are as safe without it.
 */
export class Follower {
  state: JobReport['following'];
  private leader: Leader | undefined;
  private requestId: string | undefined;
  private isLeaderSilent = false;

  get hasLeader(): boolean {
    return this.leader !== undefined;
  }

  follow(leader: Leader, requestId: string | undefined): void {
    this.leader = leader;
    this.requestId ??= requestId;
    this.state ??= 'Restoring';
  }

  withdrawAuthorisation(): void {
    this.requestId = undefined;
  }

  /** Resolves when the standby is activated or stopped. */
  async run(surroundings: FollowerSurroundings): Promise<void> {
    const { pool, isOver, log } = surroundings;
    const renewing = setInterval(() => void this.ask({}, log), LEAD_LEASE_MS / 3);
    let previousMs = Number.POSITIVE_INFINITY;
    this.state = 'Restoring';
    try {
      while (!isOver()) {
        const authorised = this.requestId;
        const tookMs = await this.round(surroundings).catch(async (error: unknown) => {
          await pool.until(isOver, IDLE_ROUND_MS);
          log.warn(`could not restore ahead, and will try again: ${messageOf(error)}`);
          return Number.POSITIVE_INFINITY;
        });
        if (tookMs <= CAUGHT_UP_MS) this.state = 'CaughtUp';
        if (authorised === undefined) {
          if (tookMs <= CAUGHT_UP_MS) await pool.until(() => isOver() || this.requestId !== undefined, IDLE_ROUND_MS);
        } else if (tookMs <= CLOSE_ENOUGH_MS || tookMs >= previousMs * 0.7) {
          await this.takeOver(authorised, surroundings);
        } else {
          previousMs = tookMs;
        }
      }
    } finally {
      clearInterval(renewing);
    }
  }

  /** Gives how long it took to apply one more checkpoint. */
  private async round(surroundings: FollowerSurroundings): Promise<number> {
    // A checkpoint that is under way may yet bring a new base, and the one after it cannot.
    await this.askUnlessOver({ after: 'checkpoint' }, surroundings);
    const began = performance.now();
    if (!surroundings.isOver()) await surroundings.loadAhead();
    return performance.now() - began;
  }

  private async takeOver(requestId: string, surroundings: FollowerSurroundings): Promise<void> {
    const { pool, isOver, activate } = surroundings;
    while (!isOver()) {
      if (await this.askUnlessOver({ after: { stop: requestId } }, surroundings)) activate();
      else await pool.until(isOver, RETRY_MS);
    }
  }

  /** An activation must not wait for a leader that has gone silent. */
  private async askUnlessOver(request: LeadRequest, { pool, isOver, log }: FollowerSurroundings): Promise<boolean> {
    let ended: boolean | undefined;
    void this.ask(request, log).then((answer) => {
      ended = answer;
      pool.changed();
    });
    await pool.until(() => ended !== undefined || isOver());
    return ended === true;
  }

  /** Whether the leader has ended. One that cannot be reached is the operator's to deal with. */
  private async ask(request: LeadRequest, log: Logger): Promise<boolean> {
    try {
      const { ended } = await this.leader!(request);
      this.isLeaderSilent = false;
      return ended;
    } catch (error) {
      if (!this.isLeaderSilent) log.warn(`cannot follow the running deployment: ${messageOf(error)}`);
      this.isLeaderSilent = true;
      return false;
    }
  }
}
