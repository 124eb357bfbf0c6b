import type { Duration } from '../../api/units.ts';
import type { Key } from '../codec/key-codec.ts';
import { checkStateOptions } from '../state/state-options.ts';
import { Fold, type WindowPlan } from '../steps/windows/plan.ts';
import { FixedWindows, SessionWindows, type Windows } from '../steps/windows/shapes.ts';
import { checkFunction, checkName, checkOptionNames, durationOption, signedDuration } from './options.ts';
import type { Aggregate, OperatorStateOptions } from './state.ts';
import type { Stream } from './stream.ts';

export type { Windows };

export interface WindowAlignment {
  /** Windows start this long after the multiples of their interval, counted from the epoch. It may be negative. */
  offset?: Duration;
}

export interface WindowOptions {
  /** How long a window is kept after it has fired. Each record that arrives in that time fires it again. */
  allowedLateness?: Duration;
  /** Records that are too late for all their windows go to the side output with this tag. */
  lateTo?: string;
  /** False sends every record through the exchange, instead of combining them before it. */
  combine?: boolean;
}

export interface WindowResult<K, V> {
  key: K;
  start: number;
  /** Exclusive. */
  end: number;
  value: V;
}

export interface WindowedStream<K, T> {
  /** `merge(a, b)` must give what adding the records of `b` to `a` would. The options apply to the accumulators. */
  aggregate<Accumulator, Out>(
    uid: string,
    aggregate: Aggregate<T, Accumulator, Out>,
    options?: OperatorStateOptions<Accumulator>,
  ): Stream<WindowResult<K, Out>>;
}

/** Windows that follow one another without gap or overlap. */
export function tumbling(size: Duration, alignment: WindowAlignment = {}): Windows {
  const sizeMs = wholeMilliseconds('tumbling: size', size, 1);
  return new FixedWindows(sizeMs, sizeMs, offsetOf('tumbling', alignment));
}

/** Windows of `size`, one starting every `slide`. */
export function sliding(size: Duration, slide: Duration, alignment: WindowAlignment = {}): Windows {
  const sizeMs = wholeMilliseconds('sliding: size', size, 1);
  return new FixedWindows(sizeMs, wholeMilliseconds('sliding: slide', slide, 1), offsetOf('sliding', alignment));
}

/** Windows that end when their key has had no record for longer than `gap`. */
export function session(gap: Duration): Windows {
  return new SessionWindows(wholeMilliseconds('session: gap', gap, 1));
}

/** Checks the arguments of `window`, and gives what checks those of `aggregate`. */
export function windowPlanner(
  keyOf: (record: unknown) => Key,
  windows: Windows,
  options: WindowOptions,
): (uid: string, aggregate: Aggregate<unknown, unknown, unknown>, state?: OperatorStateOptions<unknown>) => WindowPlan {
  if (!(windows instanceof FixedWindows || windows instanceof SessionWindows)) {
    throw new TypeError('the first argument of window() must be tumbling(size), sliding(size, slide) or session(gap)');
  }
  checkOptionNames('window', options, ['allowedLateness', 'lateTo', 'combine']);
  const { allowedLateness = 0, lateTo, combine = true } = options;
  const latenessMs = wholeMilliseconds('window: allowedLateness', allowedLateness, 0);
  if (lateTo !== undefined) checkName('window: lateTo', lateTo);
  if (typeof combine !== 'boolean') throw new TypeError('window: combine must be true or false');
  return (uid, aggregate, state = {}) => {
    checkName('the first argument of aggregate(), its uid,', uid);
    for (const name of ['create', 'add', 'merge', 'result'] as const) {
      checkFunction(`aggregate "${uid}": ${name}`, aggregate?.[name]);
    }
    checkStateOptions(uid, state, ['codec', 'version', 'migrate']);
    return { uid, keyOf, windows, latenessMs, lateTo, combine, fold: new Fold(aggregate), state };
  };
}

function offsetOf(where: string, alignment: WindowAlignment): number {
  checkOptionNames(where, alignment, ['offset']);
  const { offset = 0 } = alignment;
  return whole(`${where}: offset`, signedDuration(`${where}: offset`, offset));
}

function wholeMilliseconds(where: string, duration: Duration, least: number): number {
  return whole(where, durationOption(where, duration, least));
}

function whole(where: string, milliseconds: number): number {
  if (!Number.isInteger(milliseconds)) throw new RangeError(`${where} must be a whole number of milliseconds`);
  return milliseconds;
}
