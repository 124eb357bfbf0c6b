/** Flink's restart strategies, as a pure function of the failures so far. */
import type { RestartSettings } from '../../api/revision.ts';

export interface RestartHistory {
  /** Restarts that count against the strategy's limit. */
  attempts: number;
  /** When the latest restart was due. */
  restartAt: number;
  /** The times of the latest failures, for `failure-rate`. */
  failures: number[];
}

export interface RestartDecision {
  /** False when the job is to fail for good. */
  canRestart: boolean;
  /** Its `restartAt` is when to start again. */
  history: RestartHistory;
}

export function afterFailure(
  settings: RestartSettings,
  previous: RestartHistory | undefined,
  now: number,
  random: () => number = Math.random,
): RestartDecision {
  const attempts = (previous?.attempts ?? 0) + 1;
  const decide = (canRestart: boolean, delayMs: number, rest: Partial<RestartHistory> = {}): RestartDecision => ({
    canRestart,
    history: { attempts, restartAt: now + delayMs, failures: [], ...rest },
  });
  switch (settings.strategy) {
    case 'none':
      return decide(false, 0);
    case 'fixed-delay':
      return decide(attempts <= settings.attempts, settings.delayMs);
    case 'failure-rate': {
      const failures = [...(previous?.failures ?? []), now].slice(-(settings.maxFailures + 1));
      const tooOften = failures.length > settings.maxFailures && now - failures[0]! <= settings.intervalMs;
      return decide(!tooOften, settings.delayMs, { failures });
    }
    case 'exponential-delay': {
      const allowed = (count: number): boolean => count <= (settings.attempts ?? Number.POSITIVE_INFINITY);
      // A failure before the pending restart belongs to the same attempt.
      if (previous && now <= previous.restartAt) return { canRestart: allowed(previous.attempts), history: previous };
      const earlier = previous && now - previous.restartAt < settings.resetAfterMs ? previous.attempts : 0;
      const base = Math.min(
        Math.floor(settings.initialDelayMs * settings.multiplier ** earlier),
        Number.MAX_SAFE_INTEGER,
      );
      const spread = Math.floor(base * settings.jitter);
      const jitter = Math.floor(random() * (2 * spread + 1)) - spread;
      const delayMs = Math.max(settings.initialDelayMs, Math.min(base + jitter, settings.maxDelayMs));
      return decide(allowed(earlier + 1), delayMs, { attempts: earlier + 1 });
    }
  }
}
