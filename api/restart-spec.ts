/** `spec.restart`: one object for four strategies, because a CRD has no unions. The defaults are Flink's. */
import { z } from 'zod';
import { duration, type Rule, withRules } from './fields.ts';
import type { RestartSettings } from './revision.ts';

const DEFAULT_STRATEGY = 'exponential-delay';

const fields = z.strictObject({
  strategy: z
    .enum([DEFAULT_STRATEGY, 'fixed-delay', 'failure-rate', 'none'])
    .default(DEFAULT_STRATEGY)
    .describe('What follows a failure.'),
  attempts: z
    .int32()
    .min(0)
    .optional()
    .describe('Restarts before the job fails: 1 for fixed-delay and unlimited for exponential-delay, unless given.'),
  delay: duration()
    .optional()
    .describe('The wait before a restart, for fixed-delay and failure-rate. 1s unless given.'),
  maxFailures: z
    .int32()
    .min(1)
    .optional()
    .describe('Failures that failure-rate allows in an interval. 1 unless given.'),
  interval: duration(1).optional().describe('The span over which failure-rate counts. 1min unless given.'),
  initialDelay: duration(1).optional().describe('The first wait of exponential-delay. 1s unless given.'),
  maxDelay: duration(1).optional().describe('The longest wait of exponential-delay. 1min unless given.'),
  multiplier: z.number().min(1).optional().describe('How exponential-delay grows its wait. 1.5 unless given.'),
  jitter: z.number().min(0).max(1).optional().describe('The random share of each exponential wait. 0.1 unless given.'),
  resetAfter: duration(1)
    .optional()
    .describe('Time without a failure after which exponential-delay starts over. 1h unless given.'),
});
type Fields = z.output<typeof fields>;

const STRATEGIES_OF: Record<Exclude<keyof Fields, 'strategy'>, Fields['strategy'][]> = {
  attempts: ['fixed-delay', DEFAULT_STRATEGY],
  delay: ['fixed-delay', 'failure-rate'],
  maxFailures: ['failure-rate'],
  interval: ['failure-rate'],
  initialDelay: [DEFAULT_STRATEGY],
  maxDelay: [DEFAULT_STRATEGY],
  multiplier: [DEFAULT_STRATEGY],
  jitter: [DEFAULT_STRATEGY],
  resetAfter: [DEFAULT_STRATEGY],
};

const rules: Rule<Fields>[] = Object.entries(STRATEGIES_OF).map(([field, strategies]) => ({
  message: `${field} needs the strategy ${strategies.join(' or ')}`,
  cel: `!has(self.${field}) || self.strategy in ['${strategies.join("', '")}']`,
  holds: (restart) => restart[field as keyof Fields] === undefined || strategies.includes(restart.strategy),
}));

function toSettings({ strategy, attempts, delay: delayMs = 1000, ...restart }: Fields): RestartSettings {
  switch (strategy) {
    case 'none':
      return { strategy };
    case 'fixed-delay':
      return { strategy, attempts: attempts ?? 1, delayMs };
    case 'failure-rate':
      return { strategy, maxFailures: restart.maxFailures ?? 1, intervalMs: restart.interval ?? 60_000, delayMs };
    case 'exponential-delay':
      return {
        strategy,
        attempts,
        initialDelayMs: restart.initialDelay ?? 1000,
        maxDelayMs: restart.maxDelay ?? 60_000,
        multiplier: restart.multiplier ?? 1.5,
        jitter: restart.jitter ?? 0.1,
        resetAfterMs: restart.resetAfter ?? 3_600_000,
      };
  }
}

export const restartSchema = withRules(fields, rules)
  .transform(toSettings)
  .refine(
    (restart) => restart.strategy !== DEFAULT_STRATEGY || restart.initialDelayMs <= restart.maxDelayMs,
    'initialDelay must not exceed maxDelay',
  );
