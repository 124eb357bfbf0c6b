import { checkChoice, checkFunction, checkName, checkOptionNames, durationOption } from '../sdk/options.ts';
import type { StateOptions } from '../sdk/state.ts';

export function checkStateOptions<T>(
  name: string,
  options: StateOptions<T>,
  known = ['ttl', 'codec', 'version', 'migrate'],
): void {
  checkName("a state's name", name);
  const where = `state "${name}"`;
  checkOptionNames(where, options, known);
  const { ttl, codec, version = 0, migrate } = options;
  if (version >>> 0 !== version) throw new TypeError(`${where}: version must be a whole number, 0 or more`);
  if (migrate !== undefined) checkFunction(`${where}: migrate`, migrate);
  if (codec !== undefined) {
    checkFunction(`${where}: codec.encode`, codec.encode);
    checkFunction(`${where}: codec.decode`, codec.decode);
  }
  if (ttl === undefined) return;
  durationOption(`${where}: ttl`, typeof ttl === 'object' ? ttl.time : ttl, 1);
  if (typeof ttl !== 'object') return;
  checkOptionNames(`${where}: ttl`, ttl, ['time', 'refresh', 'visibility']);
  checkChoice(`${where}: ttl.refresh`, ttl.refresh, ['write', 'read']);
  checkChoice(`${where}: ttl.visibility`, ttl.visibility, ['never', 'untilCleanedUp']);
}
