/** Time zones. A local time is given as the epoch milliseconds at which a clock in UTC shows it. */
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from './calendar.ts';

export interface TimeZone {
  name: string;
  /** Milliseconds ahead of UTC. */
  offsetAt(instant: number): number;
  toLocal(instant: number): number;
  /** As in Java, a time that comes twice is the earlier one, and a skipped time moves on by the length of the gap. */
  toInstant(local: number): number;
}

const MOST_REMEMBERED = 10_000;
const OFFSET = /^(?:Z|UTC?|GMT|(?:UTC?|GMT)?([+-])(\d\d?)(?::?([0-5]\d)(?::?([0-5]\d))?)?)$/;
const zones = new Map<string, TimeZone | undefined>();

/** Takes a name such as Europe/Paris or an offset such as GMT+08:00. Undefined when there is no such zone. */
export function findTimeZone(name: string): TimeZone | undefined {
  return remembered(zones, name, createZone);
}

export function timeZoneOf(name: string): TimeZone {
  const zone = findTimeZone(name);
  if (zone) return zone;
  throw new RangeError(`'${name}' is no time zone. Write a name such as Europe/Paris or an offset such as GMT+08:00`);
}

/** Reads Z, +08, -0330, GMT+08:00 and the like, as milliseconds. */
export function parseOffset(text: string): number | undefined {
  const match = OFFSET.exec(text);
  if (!match) return undefined;
  const size = Number(match[2] ?? 0) * HOUR_MS + Number(match[3] ?? 0) * MINUTE_MS + Number(match[4] ?? 0) * SECOND_MS;
  if (size > 18 * HOUR_MS) return undefined;
  return match[1] === '-' ? 0 - size : size;
}

function createZone(name: string): TimeZone | undefined {
  const fixed = parseOffset(name);
  const offsetAt = fixed === undefined ? regionOffsets(name) : () => fixed;
  if (!offsetAt) return undefined;
  return {
    name,
    offsetAt,
    toLocal: (instant) => instant + offsetAt(instant),
    toInstant(local) {
      const before = offsetAt(local - DAY_MS);
      const after = offsetAt(local + DAY_MS);
      const onlyAfterFits =
        before !== after && offsetAt(local - before) !== before && offsetAt(local - after) === after;
      return local - (onlyAfterFits ? after : before);
    },
  };
}

/** Intl takes microseconds, so it is asked once a day, and each time only on a day when the offset changes. */
function regionOffsets(timeZone: string): ((instant: number) => number) | undefined {
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  } catch {
    return undefined;
  }
  const ask = (instant: number): number => parseOffset(format.format(instant).split(' ').at(-1)!)!;
  const steadyOffset = (day: number): number | undefined => {
    const offset = ask(day * DAY_MS);
    return offset === ask((day + 1) * DAY_MS) ? offset : undefined;
  };
  const days = new Map<number, number | undefined>();
  return (instant) => remembered(days, Math.floor(instant / DAY_MS), steadyOffset) ?? ask(instant);
}

function remembered<K, V>(answers: Map<K, V | undefined>, question: K, answer: (question: K) => V): V | undefined {
  const known = answers.get(question);
  if (known !== undefined || answers.has(question)) return known;
  if (answers.size === MOST_REMEMBERED) answers.clear();
  return answers.set(question, answer(question)).get(question);
}
