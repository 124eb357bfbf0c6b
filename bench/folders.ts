import { type DisposableTempDir, mkdtempDisposable } from 'node:fs/promises';
import { join } from 'node:path';

export const ROOT = join(import.meta.dirname, '..');
/** Holds Flink and the recorded inputs from one run to the next. */
export const CACHE = join(ROOT, '.cache/bench');

export function scratchFolder(): Promise<DisposableTempDir> {
  return mkdtempDisposable(join(CACHE, 'run-'));
}
