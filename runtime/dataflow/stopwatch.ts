/** Adds up the time for which something holds, including a spell that has not ended. Times are `performance.now()`'s. */
export class Stopwatch {
  private elapsedMs = 0;
  private since = Number.NaN;

  set(holds: boolean, now: number): void {
    if (holds === !Number.isNaN(this.since)) return;
    if (!holds) this.elapsedMs += now - this.since;
    this.since = holds ? now : Number.NaN;
  }

  totalMs(now: number): number {
    return this.elapsedMs + (Number.isNaN(this.since) ? 0 : now - this.since);
  }
}
