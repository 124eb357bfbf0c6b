import { fork } from 'node:child_process';
import { extname } from 'node:path';
import type { Exported, ExportOrder } from './export.ts';

const EXPORT_MAIN = new URL(`./export-main${extname(import.meta.url)}`, import.meta.url);

export type ExportOutcome = Exported | { cause: string };

/** Keeps the export's work and memory away from the coordinator and the workers. It never rejects. */
export function exportInChild(order: ExportOrder, signal: AbortSignal): Promise<ExportOutcome> {
  const child = fork(EXPORT_MAIN, {
    execArgv: ['--max-old-space-size=256', '--max-semi-space-size=1'],
    env: { MALLOC_ARENA_MAX: '1', ...process.env },
    signal,
    killSignal: 'SIGKILL',
  });
  return new Promise((resolve) => {
    child.on('message', (outcome) => resolve(outcome as ExportOutcome));
    child.on('error', (error) => resolve({ cause: `the export could not run: ${error.message}` }));
    child.on('close', (code, killedBy) => resolve({ cause: `the export ended with ${killedBy ?? `status ${code}`}` }));
    child.send(order, () => {});
  });
}
