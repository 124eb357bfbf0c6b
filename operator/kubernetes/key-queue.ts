import pLimit from 'p-limit';

/** Most of a pass is waiting for an answer, and one silent job must not hold up the others. */
const CONCURRENT_PASSES = 64;

/** Gives the delay until the key is due again, or nothing to forget it. It does not throw. */
export type KeyHandler = (key: string) => Promise<number | undefined>;

/** Handles each key on demand and on its own timer, never twice at once. Requests that pile up become one. */
export class KeyQueue {
  readonly #handle: KeyHandler;
  readonly #limit = pLimit(CONCURRENT_PASSES);
  readonly #timers = new Map<string, NodeJS.Timeout>();
  /** The keys that are waiting or being handled, and whether each has been asked for since it was read. */
  readonly #active = new Map<string, boolean>();
  #closed = false;

  constructor(handle: KeyHandler) {
    this.#handle = handle;
  }

  add(key: string): void {
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
    const wasActive = this.#active.has(key);
    this.#active.set(key, true);
    if (!wasActive) void this.#limit(() => this.#run(key));
  }

  close(): void {
    this.#closed = true;
    for (const timer of this.#timers.values()) clearTimeout(timer);
  }

  async #run(key: string): Promise<void> {
    if (this.#closed) return;
    this.#active.set(key, false);
    const delayMs = await this.#handle(key);
    const again = this.#active.get(key);
    this.#active.delete(key);
    if (again) this.add(key);
    else if (delayMs !== undefined && !this.#closed)
      this.#timers.set(
        key,
        setTimeout(() => this.add(key), delayMs),
      );
  }
}
