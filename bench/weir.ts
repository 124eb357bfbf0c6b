import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Status } from '../api/status.ts';
import { ROOT } from './folders.ts';

export function weirRun(job: string, stateFolder: string, params: object, settings: string[] = []): string[] {
  return [
    ...[process.execPath, join(ROOT, 'bin/weir.js'), 'run', job, '--state-dir', stateFolder],
    ...Object.entries(params).flatMap(([name, value]) => ['--param', `${name}=${value}`]),
    ...settings.flatMap((setting) => ['-D', setting]),
  ];
}

export function weirStatus(stateFolder: string): Status | undefined {
  const file = join(stateFolder, 'streamjob.json');
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).status : undefined;
}
