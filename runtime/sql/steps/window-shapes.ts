/** SQL's windows in the terms of the window steps. */
import { CumulatingWindows, FixedWindows, SessionWindows, type Windows } from '../../steps/windows/shapes.ts';
import type { WallClock } from '../../steps/windows/timeline.ts';
import type { ExpressionEnvironment } from '../expression.ts';
import type { WindowShape } from '../relational.ts';
import { SqlError } from '../sql-error.ts';
import { DAY_MS } from '../values/calendar.ts';
import { parseOffset, timeZoneOf } from '../values/time-zone.ts';

export function engineWindows(shape: WindowShape): Windows {
  if (shape.type === 'session') return new SessionWindows(shape.gapMs);
  if (shape.type === 'cumulate') return new CumulatingWindows(shape.sizeMs, shape.stepMs, shape.offsetMs);
  return new FixedWindows(shape.sizeMs, shape.type === 'hop' ? shape.slideMs : shape.sizeMs, shape.offsetMs);
}

/** The windows that a timestamp is in, earliest first. With `local`, their bounds are local times. */
export function windowsOf(
  shape: WindowShape,
  local: boolean,
  environment: ExpressionEnvironment,
): (timestamp: number) => [start: number, end: number][] {
  const windows = engineWindows(shape);
  if (windows instanceof SessionWindows) {
    throw new SqlError('a timestamp alone does not tell its SESSION');
  }
  const wallClock = wallClockOf(local, environment);
  return (timestamp) => windows.containing(wallClock === undefined ? timestamp : wallClock.timeAt(timestamp));
}

/** Undefined where windows go by epoch time. */
export function wallClockOf(local: boolean, { timeZone }: ExpressionEnvironment): WallClock | undefined {
  if (!local || parseOffset(timeZone) === 0) return undefined;
  const { offsetAt, toLocal } = timeZoneOf(timeZone);
  /** The first instant with the new offset, for a change that is known to lie between the two. */
  const changeBetween = (from: number, to: number): number => {
    const before = offsetAt(from);
    let [low, high] = [from, to];
    while (high - low > 1) {
      const middle = Math.floor((low + high) / 2);
      if (offsetAt(middle) === before) low = middle;
      else high = middle;
    }
    return high;
  };
  let lastChange = Number.NaN;
  const changeNear = (instant: number): number => {
    if (!(Math.abs(lastChange - instant) <= DAY_MS)) lastChange = changeBetween(instant - DAY_MS, instant + DAY_MS);
    return lastChange;
  };
  return {
    timeAt: toLocal,
    lastInstantOf(time) {
      const before = offsetAt(time - DAY_MS);
      const after = offsetAt(time + DAY_MS);
      if (before === after) return time - after;
      const change = changeNear(time);
      return time - after >= change ? time - after : Math.min(time - before, change - 1);
    },
    passedAt(instant) {
      if (!Number.isFinite(instant)) return instant;
      const after = offsetAt(instant + DAY_MS);
      if (offsetAt(instant) === after) return instant + after;
      const change = changeNear(instant);
      return instant === change - 1 ? instant + after : Math.min(toLocal(instant), change - 1 + after);
    },
  };
}
