import { mkdtempSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';

/** A folder that goes when the process ends. It may hold gigabytes, so it also goes on a signal. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'weir-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  for (const signal of ['SIGINT', 'SIGTERM'] as const)
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
  return folder;
}
