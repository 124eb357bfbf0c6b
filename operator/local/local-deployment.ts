/** A deployment as one supervisor process that runs all the workers. */
import { type ChildProcess, fork } from 'node:child_process';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../api/errors.ts';
import { placeRevision, type Release } from '../../api/release.ts';
import { POD_ENV, type PodAssignment, type PodListening, type PodWorkers } from '../../api/revision.ts';
import { quantityBytes } from '../../api/units.ts';
import { JobClient } from '../lifecycle/job-client.ts';
import type { Trouble } from '../lifecycle/model.ts';
import type { PlacedDeployment } from '../lifecycle/platform.ts';
import type { StateDirectory } from './state-directory.ts';

const HOST = '127.0.0.1';
const EXIT_GRACE_MS = 5000;
const RESPAWN_DELAY_MS = 250;

export interface ProcessSettings {
  directory: StateDirectory;
  /** The supervisor's script. */
  supervisor: string;
  /** One for all deployments, because a standby calls its predecessor. */
  token: string;
  allowNonRestoredState?: boolean;
  /** Called when the process begins to listen or ends. */
  onChange(): void;
}

export class LocalDeployment {
  readonly #id: string;
  readonly #release: Release;
  readonly #secrets: Record<string, string>;
  readonly #settings: ProcessSettings;
  readonly #folder: string;
  readonly #createdAt = new Date().toISOString();
  #process?: { child: ChildProcess; ended: Promise<void> };
  #client?: JobClient;
  #trouble?: Trouble;
  #crashes = 0;
  #notBefore = 0;

  constructor(id: string, release: Release, secrets: Record<string, string>, settings: ProcessSettings) {
    this.#id = id;
    this.#release = release;
    this.#secrets = secrets;
    this.#settings = settings;
    this.#folder = join(settings.directory.deployments, id);
  }

  get client(): JobClient | undefined {
    return this.#client;
  }

  observe(): PlacedDeployment {
    return {
      id: this.#id,
      revision: this.#release.revision.id,
      createdAt: this.#createdAt,
      complete: this.#process !== undefined || Date.now() < this.#notBefore,
      trouble: this.#trouble,
      client: this.#client,
    };
  }

  /** A checkpoint shows that earlier crashes are not a loop. */
  noteProgress(): void {
    this.#crashes = 0;
  }

  async start(): Promise<void> {
    if (this.#process) return;
    const env = {
      ...process.env,
      ...this.#secrets,
      [POD_ENV.revisionFile]: await this.#writeRevision(),
      [POD_ENV.assignment]: JSON.stringify(this.#assignment()),
      [POD_ENV.token]: this.#settings.token,
    };
    const child = fork(this.#settings.supervisor, {
      env,
      execArgv: [],
      stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    });
    child.once('message', ({ port }: PodListening) => {
      this.#client = new JobClient(`http://${HOST}:${port}`, this.#settings.token);
      this.#trouble = undefined;
      this.#settings.onChange();
    });
    let workerPids: number[] = [];
    child.on('message', (message: Partial<PodWorkers>) => {
      workerPids = message.workerPids ?? workerPids;
    });
    // As a container's end would. A supervisor that exits by itself has ended its workers already.
    child.once('exit', (_code, signal) => {
      for (const pid of signal ? workerPids : []) killIfAlive(pid);
    });
    const ended = new Promise<[cause: string, crashed: boolean]>((resolve) => {
      child.on('error', (error) => resolve([`could not start: ${messageOf(error)}`, true]));
      child.once('exit', (code, signal) =>
        resolve([signal ? `got ${signal}` : `exited with ${code}`, signal !== 'SIGKILL']),
      );
    });
    this.#process = { child, ended: ended.then((end) => this.#onEnd(...end)) };
  }

  async remove(): Promise<void> {
    if (this.#process) {
      const { child, ended } = this.#process;
      if (child.connected) child.disconnect();
      const timer = setTimeout(() => child.kill('SIGKILL'), EXIT_GRACE_MS);
      await ended;
      clearTimeout(timer);
    }
    await rm(this.#folder, { recursive: true, force: true });
  }

  #onEnd(cause: string, crashed: boolean): void {
    if (crashed) this.#crashes += 1;
    this.#process = undefined;
    this.#client = undefined;
    this.#notBefore = Date.now() + RESPAWN_DELAY_MS * Math.min(this.#crashes, 20);
    const occurrences = crashed ? this.#crashes : 1;
    this.#trouble = {
      reason: 'SupervisorExited',
      message: `The job's supervisor ${cause}`,
      occurrences,
      crashing: occurrences > 1,
    };
    this.#settings.onChange();
  }

  async #writeRevision(): Promise<string> {
    const { code } = this.#release;
    const file = join(this.#folder, 'revision.json');
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    await mkdir(this.#settings.directory.volume, { recursive: true });
    if ('text' in code) await writeFile(join(this.#folder, code.fileName), code.text);
    const revision = placeRevision(this.#release, this.#folder);
    const repairs = [...(revision.repairs ?? []), ...(await this.#settings.directory.readRepairs())];
    await writeFile(file, JSON.stringify({ ...revision, repairs }));
    return file;
  }

  #assignment(): PodAssignment {
    const { revision, pods, consent } = this.#release;
    const memory = pods.resources.limits?.memory;
    return {
      deployment: this.#id,
      podIndex: 0,
      workers: Array.from({ length: revision.parallelism }, (_, index) => index),
      workerMemoryBytes: memory === undefined ? undefined : Math.floor(quantityBytes(String(memory))),
      volume: this.#settings.directory.volume,
      listen: { host: HOST, port: 0 },
      ...consent,
      allowNonRestoredState: this.#settings.allowNonRestoredState,
      operatorLogsProblems: true,
    };
  }
}

function killIfAlive(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {}
}
