/** Jobs are compiled without type checks, so the job API checks its arguments when it is called. */
import { messageOf } from '../../api/errors.ts';
import { type Duration, parseDuration } from '../../api/units.ts';

/** A misspelt option would otherwise be ignored in silence. */
export function checkOptionNames(where: string, options: object, known: readonly string[]): void {
  if (typeof options !== 'object' || options === null) throw new TypeError(`${where}: the options must be an object`);
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown) throw new TypeError(`${where}: there is no option "${unknown}". The options are ${known.join(', ')}`);
}

export function checkChoice(where: string, value: unknown, choices: readonly string[]): void {
  if (value === undefined || choices.includes(value as string)) return;
  throw new TypeError(`${where} must be ${choices.map((choice) => `'${choice}'`).join(' or ')}, and not '${value}'`);
}

export function checkFunction(where: string, value: unknown): void {
  if (typeof value !== 'function') throw new TypeError(`${where} must be a function`);
}

export function checkName(where: string, name: unknown): void {
  if (typeof name !== 'string' || name === '') throw new TypeError(`${where} must be a string that is not empty`);
}

/** In milliseconds. */
export function durationOption(where: string, duration: Duration, least = 0): number {
  try {
    const milliseconds = parseDuration(duration);
    if (milliseconds < least) throw new RangeError(`it must be at least ${least} ms`);
    return milliseconds;
  } catch (error) {
    throw new RangeError(`${where}: ${messageOf(error)}`);
  }
}

export function signedDuration(where: string, duration: Duration): number {
  const text = String(duration).trim();
  return text.startsWith('-') ? -durationOption(where, text.slice(1)) : durationOption(where, text);
}
