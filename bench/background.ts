import { setTimeout as sleep } from 'node:timers/promises';
import { execa, type ResultPromise } from 'execa';

const PATIENCE_MS = 15 * 60_000;

/** The long-running processes of one measurement. One that ends unasked fails every wait, with its output. */
export class Background implements AsyncDisposable {
  readonly #running = new Map<number, ResultPromise>();
  #failure?: Error;

  get pids(): number[] {
    return [...this.#running.keys()];
  }

  start([file, ...args]: string[]): number {
    const child = execa(file!, args, { stdin: 'ignore', reject: false, killSignal: 'SIGKILL' });
    this.#running.set(child.pid!, child);
    void child.then(({ message, stderr }) => {
      if (this.#running.has(child.pid!)) this.#failure ??= new Error(message ?? `${file} ended: ${stderr}`);
    });
    return child.pid!;
  }

  async kill(pid: number): Promise<void> {
    const child = this.#running.get(pid);
    this.#running.delete(pid);
    child?.kill();
    await child;
  }

  /** Polls until `find` gives something. */
  async until<T>(what: string, find: () => Promise<T | undefined | false>, everyMs = 100): Promise<T> {
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(everyMs)) {
      if (this.#failure) throw this.#failure;
      const found = await find();
      if (found !== undefined && found !== false) return found;
    }
    throw new Error(`Gave up waiting for ${what}`);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.pids.map((pid) => this.kill(pid)));
  }
}
