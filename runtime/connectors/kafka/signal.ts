/** Lets loops sleep until something has changed. */
export class Signal {
  readonly #sleepers = new Set<() => void>();

  /** Resolves at the next `notify`, or after `timeoutMs` at the latest. */
  wait(timeoutMs: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.#sleepers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, timeoutMs);
      this.#sleepers.add(wake);
    });
  }

  notify(): void {
    for (const wake of this.#sleepers) wake();
  }
}
