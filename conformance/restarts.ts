import assert from 'node:assert/strict';
import type { RestartSettings } from '../api/revision.ts';
import { afterFailure, type RestartHistory } from '../runtime/coordinator/restart-strategy.ts';

interface RestartCase {
  params: Record<string, string | number>;
  failures: { atMs: number; expect: { newAttempt?: boolean; canRestart?: boolean; backoffMs?: number } }[];
}

/** The settings that go by other names in the cases. */
const FIELDS: Record<string, string> = {
  type: 'strategy',
  maxFailuresPerInterval: 'maxFailures',
  initialBackoffMs: 'initialDelayMs',
  maxBackoffMs: 'maxDelayMs',
  resetThresholdMs: 'resetAfterMs',
  jitterFactor: 'jitter',
  attemptsBeforeReset: 'attempts',
};

/** No case depends on the jitter, so each must hold at both ends of its range. */
const DRAWS = [0, 0.5, 1 - Number.EPSILON];

export function runRestartCase({ params, failures }: RestartCase): void {
  const fields = Object.entries(params).map(([name, value]) => [FIELDS[name] ?? name, value]);
  const settings = Object.fromEntries(fields) as RestartSettings;
  for (const draw of DRAWS) {
    let previous: RestartHistory | undefined;
    for (const { atMs, expect } of failures) {
      const { canRestart, history } = afterFailure(settings, previous, atMs, () => draw);
      const actual = { atMs, canRestart, newAttempt: history !== previous, backoffMs: history.restartAt - atMs };
      assert.deepEqual(actual, { ...actual, ...expect });
      previous = history;
    }
  }
}
