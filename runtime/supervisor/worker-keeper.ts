import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { extname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { messageOf } from '../../api/errors.ts';
import type { JobModule } from '../code/load.ts';
import { splitMemory, workerMemory } from '../worker/memory-budget.ts';
import type { Failure, WorkerLost } from '../worker/protocol.ts';
import { closeWhenSilent, LINK_PATH, type Tidy } from './link.ts';
import type { PodEnvironment } from './pod-environment.ts';
import type { Reporter } from './reporting.ts';
import { tidyVolume } from './volume.ts';

const WORKER_MAIN = new URL(`./worker-entry${extname(import.meta.url)}`, import.meta.url);
/** After a failure the coordinator refuses workers only until the ledger has the restart, so the first waits are short. */
const FIRST_RECONNECT_MS = 5;
const LONGEST_RECONNECT_MS = 250;
const MIB = 2 ** 20;
/** What the runtime and its clients take as they load. A small heap without room for it is collected without end. */
const LOADED_HEAP_MIB = 32;

/** Runs one worker for as long as the coordinator keeps its link open, and a new process for each new link. */
export class WorkerKeeper {
  private readonly index: number;
  private readonly pod: PodEnvironment;
  private readonly log: Reporter;
  private readonly jobModule: () => Promise<JobModule>;
  private child: ChildProcess | undefined;

  constructor(index: number, pod: PodEnvironment, log: Reporter, jobModule: () => Promise<JobModule>) {
    this.index = index;
    this.pod = pod;
    this.log = log;
    this.jobModule = jobModule;
  }

  async run(coordinator: string, onProcessChange: () => void): Promise<never> {
    const { assignment, token } = this.pod;
    const url = new URL(LINK_PATH, coordinator);
    url.search = new URLSearchParams({ deployment: assignment.deployment, index: String(this.index) }).toString();
    for (let waitMs = FIRST_RECONNECT_MS; ; ) {
      const socket = new WebSocket(url, { headers: { authorization: `Bearer ${token}` }, handshakeTimeout: 5000 });
      const closed = new Promise((resolve) => socket.on('error', () => {}).on('close', resolve));
      const opened = await once(socket, 'open').then(Boolean, () => false);
      // The coordinator is not up yet, or needs no workers any more.
      if (opened) await this.serve(socket, closed, onProcessChange);
      else await sleep(waitMs);
      waitMs = opened ? FIRST_RECONNECT_MS : Math.min(waitMs * 1.5, LONGEST_RECONNECT_MS);
    }
  }

  /** Of the worker's process, while there is one. */
  get pid(): number | undefined {
    return this.child?.exitCode === null && this.child.signalCode === null ? this.child.pid : undefined;
  }

  kill(): void {
    this.child?.kill('SIGKILL');
  }

  private async serve(socket: WebSocket, closed: Promise<unknown>, onProcessChange: () => void): Promise<void> {
    const reportLost = (lost: Failure): void => socket.send(JSON.stringify({ lost } satisfies WorkerLost));
    closeWhenSilent(socket);
    let child: ChildProcess;
    try {
      child = this.spawn(await this.jobModule());
    } catch (error) {
      reportLost(this.log.failure(error, 'WorkerFailed'));
      await closed;
      return;
    }
    const exited = new Promise<string>((resolve) => {
      child.on('exit', (code, signal) => resolve(describeExit(code, signal)));
      child.on('error', (error) => resolve(`could not run: ${error.message}`));
    });
    onProcessChange();
    void exited.then(onProcessChange);
    void exited.then((how) =>
      reportLost({
        reason: child.signalCode === 'SIGKILL' ? 'WorkerKilled' : 'WorkerFailed',
        message: `worker ${this.index} ${how}`,
      }),
    );
    child.on('message', (message) => socket.send(JSON.stringify(message)));
    socket.on('message', (data) => {
      const message = JSON.parse(String(data)) as Tidy | object;
      if ('superseded' in message) this.tidy(message);
      else child.send(message, () => {});
    });
    await closed;
    this.kill();
    await exited;
  }

  private spawn({ file, source }: JobModule): ChildProcess {
    const { heapBytes, youngBytes } = splitMemory(workerMemory(this.pod.assignment), this.pod.revision.state);
    this.child = fork(WORKER_MAIN, [String(this.index), file], {
      stdio: ['pipe', 'inherit', 'inherit', 'ipc'],
      execArgv: [
        `--max-old-space-size=${LOADED_HEAP_MIB + Math.ceil(heapBytes / MIB)}`,
        // V8 otherwise collects a small heap in full after every few megabytes, which can take a quarter of the CPU.
        `--initial-old-space-size=${LOADED_HEAP_MIB + Math.ceil(heapBytes / MIB / 4)}`,
        `--max-semi-space-size=${Math.ceil(youngBytes / MIB)}`,
      ],
      // Otherwise glibc gives each of RocksDB's threads an arena, whose freed memory counts against the limit.
      env: { MALLOC_ARENA_MAX: '2', ...process.env },
    });
    // A worker that dies before it has read this is reported by its exit.
    this.child.stdin!.on('error', () => {}).end(source);
    return this.child;
  }

  private tidy({ superseded }: Tidy): void {
    tidyVolume(this.pod, superseded).catch((error: unknown) => {
      this.log.warn(`could not tidy the volume: ${messageOf(error)}`);
    });
  }
}

function describeExit(code: number | null, signal: NodeJS.Signals | null): string {
  if (signal === null) return `exited with status ${code}`;
  if (signal === 'SIGABRT') return 'aborted, as it does when its JavaScript heap is out of memory';
  return `was killed by ${signal}${signal === 'SIGKILL' ? ', from outside or for lack of memory' : ''}`;
}
