/** Keys of the restart strategies. */
import { direct, type Mapping, NoEffect, number, oneOf, type Reader } from './mapping.ts';

const strategy = oneOf(
  {
    'exponential-delay': 'exponential-delay',
    'fixed-delay': 'fixed-delay',
    'failure-rate': 'failure-rate',
    none: 'none',
  },
  // kubectl reads a bare `off` as false.
  { off: 'none', disable: 'none', false: 'none' },
);

/** As in Flink, a file may hold the settings of several strategies, and those of the chosen one count. */
function setting(owner: string, name: string, field: string, reader: Reader = String): Mapping {
  return direct(`restart-strategy.${owner}.${name}`, `restart.${field}`, (text, given) => {
    const chosen = given.field('restart.strategy') ?? 'exponential-delay';
    return chosen === owner ? reader(text, given) : new NoEffect(`the restart strategy is ${chosen}`);
  });
}

export const RESTART_KEYS: Mapping[] = [
  direct('restart-strategy.type', 'restart.strategy', strategy, {
    caution: (chosen) => (chosen === 'none' ? 'lets the first failure end the job' : undefined),
  }),
  setting('fixed-delay', 'attempts', 'attempts', number),
  setting('fixed-delay', 'delay', 'delay'),
  setting('failure-rate', 'max-failures-per-interval', 'maxFailures', number),
  setting('failure-rate', 'failure-rate-interval', 'interval'),
  setting('failure-rate', 'delay', 'delay'),
  setting('exponential-delay', 'initial-backoff', 'initialDelay'),
  setting('exponential-delay', 'max-backoff', 'maxDelay'),
  setting('exponential-delay', 'backoff-multiplier', 'multiplier', number),
  setting('exponential-delay', 'jitter-factor', 'jitter', number),
  setting('exponential-delay', 'reset-backoff-threshold', 'resetAfter'),
  setting('exponential-delay', 'attempts-before-reset-backoff', 'attempts', number),
];
