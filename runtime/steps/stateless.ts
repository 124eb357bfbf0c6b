import type { Operator, Output } from '../dataflow/operator.ts';

/** An async function would seem to work and quietly give wrong results, so its promise is refused. */
export function synchronous<T>(result: T, what: string): T {
  if (result instanceof Promise) {
    result.catch(() => {});
    throw new TypeError(`${what} must not be async. For calls to other systems, use lookup()`);
  }
  return result;
}

export function mapOperator<T>(transform: (record: T) => unknown, output: Output): Operator {
  return {
    push(value, timestamp, kind) {
      output.push(synchronous(transform(value as T), 'a map function'), timestamp, kind);
    },
  };
}

export function filterOperator<T>(keep: (record: T) => unknown, output: Output): Operator {
  return {
    push(value, timestamp, kind) {
      if (synchronous(keep(value as T), 'a filter function')) output.push(value, timestamp, kind);
    },
  };
}

export function flatMapOperator<T>(expand: (record: T) => Iterable<unknown>, output: Output): Operator {
  return {
    push(value, timestamp, kind) {
      const results = synchronous(expand(value as T), 'a flatMap function');
      if (typeof results !== 'object' || results === null || !(Symbol.iterator in results)) {
        throw new TypeError('a flatMap function must return an array or another iterable object');
      }
      for (const result of results) output.push(result, timestamp, kind);
    },
  };
}
