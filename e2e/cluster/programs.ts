import { join } from 'node:path';
import { execa } from 'execa';

export const ROOT = join(import.meta.dirname, '../..');

/** Runs a program in the repository's root and keeps its output. */
export const run = execa({ cwd: ROOT, stdin: 'ignore' });

const interruption = new AbortController();

/** For slow steps, whose progress is worth seeing. */
export const runAloud = run({ stdout: 'inherit', stderr: 'inherit', cancelSignal: interruption.signal });

/** From now on a signal makes the slow steps fail rather than end this process, so that it can still clean up. */
export function failStepsOnSignal(): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => interruption.abort());
}
