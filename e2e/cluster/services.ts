import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Platform } from './platform.ts';

/** What serve.ts has started. */
export interface Services {
  brokers: string;
  minio: { endpoint: string; accessKey: string; secretKey: string };
}

export const BUCKET = 'weir';
export const SAMPLE_ORDERS = 1000;

const SERVE = join(import.meta.dirname, 'serve.ts');
const pidFile = (platform: Platform): string => join(platform.folder, 'services.pid');
const addressFile = (platform: Platform): string => join(platform.folder, 'services.json');

export function readServices(platform: Platform): Services {
  return JSON.parse(readFileSync(addressFile(platform), 'utf8'));
}

/** Starts Kafka and MinIO beside the cluster, in a process that outlives this one. */
export async function startServices(platform: Platform): Promise<Services> {
  const logFile = join(platform.folder, 'services.log');
  const log = openSync(logFile, 'w');
  const [file, ...args] = [...platform.shell, process.execPath, SERVE, await platform.hostAddress(), platform.folder];
  const server = spawn(file!, args, { detached: true, stdio: ['ignore', log, log, 'ipc'] });
  writeFileSync(pidFile(platform), String(server.pid));
  const [services] = await Promise.race([once(server, 'message'), once(server, 'exit').then(() => [])]);
  if (!services) throw new Error(`Kafka and MinIO did not start:\n${readFileSync(logFile, 'utf8')}`);
  server.disconnect();
  server.unref();
  writeFileSync(addressFile(platform), JSON.stringify(services));
  return services;
}

export function stopServices(platform: Platform): void {
  if (!existsSync(pidFile(platform))) return;
  const pid = Number(readFileSync(pidFile(platform), 'utf8'));
  if (isServing(pid)) process.kill(-pid, 'SIGKILL');
}

/** After a reboot, the recorded process id may belong to something else. */
function isServing(pid: number): boolean {
  return existsSync(`/proc/${pid}`) && readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(SERVE);
}
