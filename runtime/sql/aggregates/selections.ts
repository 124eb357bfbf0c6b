/** The aggregates whose result is one or all of their values. */
import { identityOf } from '../values/order.ts';
import type { AggregateFunction, Slots } from './aggregate-function.ts';

/** Folds values into one slot, and cannot take any back. */
export function reducing<T>(reduce: (earlier: T, later: T) => T): AggregateFunction {
  const add = (slots: Slots, at: number, value: unknown): void => {
    if (value !== null) slots[at] = slots[at] === null ? value : reduce(slots[at] as T, value as T);
  };
  return {
    initial: [null],
    add,
    merge: (slots, at, later) => add(slots, at, later[at]),
    result: (slots, at) => slots[at],
  };
}

export function joining(separator: string): AggregateFunction {
  return {
    ...reducing<string>((earlier, later) => earlier + separator + later),
    weigh: (slots, at) => ((slots[at] as string | null)?.length ?? 0) / 16,
  };
}

/** Keeps the values in order of arrival. Taking one back removes its earliest copy, once the whole list is known. */
export function listing(finish: (values: unknown[]) => unknown, ofNothing: unknown = null): AggregateFunction {
  const append = (slots: Slots, at: number, values: unknown[] | null): void => {
    if (slots[at] === null) slots[at] = values;
    else for (const value of values ?? []) (slots[at] as unknown[]).push(value);
  };
  const lengthOf = (list: unknown): number => (list as unknown[] | null)?.length ?? 0;
  return {
    initial: [null, null],
    add: (slots, at, value, sign) => append(slots, sign > 0 ? at : at + 1, [value]),
    merge(slots, at, later) {
      append(slots, at, later[at] as unknown[] | null);
      append(slots, at + 1, later[at + 1] as unknown[] | null);
    },
    result(slots, at) {
      if (slots[at + 1] !== null) slots[at] = without((slots[at] ?? []) as unknown[], slots[at + 1] as unknown[]);
      slots[at + 1] = null;
      return lengthOf(slots[at]) > 0 ? finish(slots[at] as unknown[]) : ofNothing;
    },
    weigh: (slots, at) => lengthOf(slots[at]) + lengthOf(slots[at + 1]),
  };
}

/** Takes pairs of a value and the default, one row at a time. */
export function lagging(offset: number): AggregateFunction {
  return {
    initial: [null, null],
    add(slots, at, pair) {
      const [value, fallback] = pair as unknown[];
      slots[at] ??= [];
      const recent = slots[at] as unknown[];
      slots[at + 1] = recent.push(value) > offset ? recent.shift() : fallback;
    },
    merge: refuseParts,
    result: (slots, at) => slots[at + 1],
  };
}

/** Takes the rows' times, in order. Its slots are the number of rows, the last time and its rank. */
export function ranking(isDense: boolean): AggregateFunction {
  return {
    initial: [0, null, 0],
    add(slots, at, time) {
      (slots[at] as number)++;
      if (time !== slots[at + 1]) slots[at + 2] = isDense ? (slots[at + 2] as number) + 1 : slots[at];
      slots[at + 1] = time;
    },
    merge: refuseParts,
    result: (slots, at) => slots[at + 2],
  };
}

function refuseParts(): never {
  throw new Error('a function that goes by the previous row cannot be computed in parts');
}

/** Equal just for equal values of one type, as a key of a `Map`. */
export function heapIdentity(value: unknown): unknown {
  return typeof value === 'object' && value !== null ? identityOf(value) : value;
}

function without(values: unknown[], removed: unknown[]): unknown[] {
  const counts = new Map<unknown, number>();
  for (const identity of removed.map(heapIdentity)) counts.set(identity, (counts.get(identity) ?? 0) + 1);
  return values.filter((value) => {
    const identity = heapIdentity(value);
    const count = counts.get(identity);
    if (count) counts.set(identity, count - 1);
    return !count;
  });
}
