/** One `weir run --watch` of the job, and the processes below it. */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { globSync, mkdirSync, openSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Status } from '../../api/status.ts';
import { BUCKET } from './backends.ts';
import type { Site } from './site.ts';

export interface RunPlace {
  name: string;
  /** Where the job finds the bucket. */
  endpoint: string;
  /** Put before the command. It must become that command, and not start it as a child. */
  shell?: string[];
}

function readIfThere(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

function childrenOf(pid: number | undefined, script: string): number[] {
  const children = globSync(`/proc/${pid}/task/*/children`).flatMap((file) => readIfThere(file).match(/\d+/g) ?? []);
  return children.filter((child) => readIfThere(`/proc/${child}/cmdline`).includes(script)).map(Number);
}

export class WeirRun {
  readonly stateDir: string;
  readonly logFile: string;
  readonly #site: Site;
  readonly #place: RunPlace;
  readonly #manifest: string;
  readonly #log: number;
  #process?: { child: ChildProcess; exited: Promise<unknown[]> };

  constructor(site: Site, place: RunPlace) {
    this.#site = site;
    this.#place = place;
    this.stateDir = join(site.folder, place.name);
    this.logFile = `${this.stateDir}.log`;
    this.#manifest = `${this.stateDir}.yaml`;
    this.#log = openSync(this.logFile, 'a');
    mkdirSync(this.volume, { recursive: true });
  }

  get volume(): string {
    return join(this.stateDir, 'volumes');
  }

  get status(): Status | undefined {
    return JSON.parse(readIfThere(join(this.stateDir, 'streamjob.json')) || '{}').status;
  }

  get operators(): number[] {
    const child = this.#process?.child;
    return child?.exitCode === null && child.signalCode === null ? [child.pid!] : [];
  }

  /** There are two during an upgrade. */
  get coordinators(): number[] {
    return this.operators.flatMap((pid) => childrenOf(pid, 'supervisor/main'));
  }

  get workers(): number[] {
    return this.coordinators.flatMap((pid) => childrenOf(pid, 'worker-entry'));
  }

  apply(spec: object, params: Record<string, string>): void {
    const job = { path: join(import.meta.dirname, 'job.ts'), params: { ...this.#site.params, ...params } };
    const head = { apiVersion: 'weir.dev/v1alpha1', kind: 'StreamJob', metadata: { name: 'orders' } };
    writeFileSync(`${this.#manifest}.new`, JSON.stringify({ ...head, spec: { ...spec, job } }));
    renameSync(`${this.#manifest}.new`, this.#manifest);
  }

  start(): void {
    const { build, folder, minio } = this.#site;
    const { endpoint, shell = [] } = this.#place;
    const [file, ...args] = [...shell, process.execPath, join(build, 'cli/main.js'), 'run', this.#manifest];
    const options = ['--watch', '--port=0', `--state-dir=${this.stateDir}`, `--storage=s3://${BUCKET}/jobs`];
    const env = {
      PATH: process.env.PATH,
      NODE_COMPILE_CACHE: join(folder, 'compiled'),
      AWS_ENDPOINT_URL: endpoint,
      AWS_ACCESS_KEY_ID: minio.accessKey,
      AWS_SECRET_ACCESS_KEY: minio.secretKey,
    };
    const child = spawn(file!, [...args, ...options], { env, stdio: ['ignore', this.#log, this.#log] });
    this.#process = { child, exited: once(child, 'exit') };
  }

  /** With a savepoint. */
  async stop(): Promise<void> {
    this.#process!.child.kill('SIGTERM');
    const [status] = await this.#process!.exited;
    if (status !== 0) throw new Error(`weir run ended with status ${status}`);
  }

  async kill(): Promise<void> {
    this.#process?.child.kill('SIGKILL');
    await this.#process?.exited;
  }
}
