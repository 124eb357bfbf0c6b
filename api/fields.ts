/** The kinds of field that resources are made of. Each checks a value here and tells the CRD how to check it. */
import { z } from 'zod';
import { messageOf } from './errors.ts';
import { DURATION_PATTERN, parseDuration, parseSize, SIZE_PATTERN } from './units.ts';

type Measure<Output> = z.ZodType<Output, number | string>;

/** Node fires a timer at once when its delay is longer than about 24.8 days. */
const LONGEST_DELAY_DAYS = 24;
const QUANTITY = /^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[mkMGTPE]|[eE][0-9]+)?$/;

function measure<Output>(title: string, pattern: string, parse: (value: number | string) => Output): Measure<Output> {
  return z
    .union([z.number(), z.string()], { error: ({ input }) => (input === undefined ? undefined : `must be a ${title}`) })
    .transform((value, context) => {
      try {
        return parse(value);
      } catch (error) {
        context.addIssue(messageOf(error));
        return z.NEVER;
      }
    })
    .meta({ title, pattern, 'x-kubernetes-int-or-string': true });
}

/** Parses to milliseconds. */
export function duration(leastMs = 0, mostDays = LONGEST_DELAY_DAYS): Measure<number> {
  return measure('duration', DURATION_PATTERN, (value) => {
    const ms = parseDuration(value);
    if (ms < leastMs || ms > mostDays * 86_400_000)
      throw new RangeError(`must be between ${leastMs}ms and ${mostDays}d`);
    return ms;
  });
}

/** Parses to bytes. */
export const size: Measure<number> = measure('size', SIZE_PATTERN, parseSize);

/** Stays text, for Kubernetes to read. */
export const quantity: Measure<string> = measure('quantity', QUANTITY.source, (value) => {
  if (!QUANTITY.test(String(value)))
    throw new RangeError(`"${value}" is not a quantity: write one such as 500m or 10Gi`);
  return String(value);
});

export const objectName: z.ZodString = z
  .string()
  .max(253)
  .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/, 'must be lower-case letters, digits, "-" and "."');

export const dataKey: z.ZodString = z
  .string()
  .max(253)
  .regex(/^[-._a-zA-Z0-9]+$/, 'must be letters, digits, "-", "_" and "."');

/** A rule across fields, as the API server checks it (`cel`) and as `weir` does (`holds`). */
export interface Rule<Value> {
  message: string;
  cel: string;
  holds(value: Value): boolean;
}

export function withRules<Schema extends z.ZodType>(schema: Schema, rules: Rule<z.output<Schema>>[]): Schema {
  return rules
    .reduce((checked, { holds, message }) => checked.refine(holds, message), schema)
    .meta({ 'x-kubernetes-validations': rules.map(({ cel, message }) => ({ rule: cel, message })) });
}
