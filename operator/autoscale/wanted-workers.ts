import type { Status } from '../../api/status.ts';
import type { Version } from '../lifecycle/model.ts';

/** How many workers the spec's revision is to have. */
export function wantedWorkers(_status: Status, version: Version): number {
  return version.parallelism;
}
