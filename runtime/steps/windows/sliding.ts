import type { StepContext } from '../../dataflow/operator.ts';
import type { WindowPlan } from './plan.ts';
import type { FixedWindows } from './shapes.ts';
import { type Span, SpanIndex } from './span-index.ts';
import { WindowOperator } from './window-operator.ts';

/**
 * A record goes into one pane, however many windows share it, and a window merges its panes when it fires. Each window
 * sets the timer of the next.
 */
export class SlidingOperator extends WindowOperator {
  private readonly windows: FixedWindows;
  protected readonly panes: SpanIndex;

  constructor(step: StepContext, plan: WindowPlan, windows: FixedWindows) {
    super(step, plan);
    this.windows = windows;
    this.panes = new SpanIndex(step.keyed, `index of ${windows.name}`);
  }

  protected accept(input: unknown, time: number): boolean {
    const { windows, now } = this;
    const { size, slide } = windows;
    const last = windows.lastStart(time);
    if (last + size <= time || this.expiry(last + size) <= now) return false;
    const pane = windows.paneOf(time);
    const isNew = this.accumulators.add(pane, input);
    if (isNew) this.panes.put(pane, pane);
    let start = windows.firstStart(Math.max(time, now + 1 - this.plan.latenessMs));
    for (; start <= last && start + size - 1 <= now; start += slide) this.fire(start, this.panesOf(start));
    if (!isNew) return true;
    if (start <= last) this.setTimer(start + size - 1, start);
    else this.setTimer(this.expiry(last + size), pane);
    return true;
  }

  protected onTimer(time: number, start: number): void {
    const { size, slide } = this.windows;
    const last = this.windows.lastStart(start);
    if (time > last + size - 1) this.retire(start, last + size, time);
    if (start !== last || time !== start + size - 1) return;
    const panes = this.panesOf(start);
    this.fire(start, panes);
    for (const pane of panes) if (pane.start < start + slide) this.retire(pane.start, start + size, time);
    if (panes.length > 0 && panes.at(-1)!.start >= start + slide) this.setTimer(time + slide, start + slide);
  }

  private panesOf(start: number): Span[] {
    return this.panes.touching(start, start + this.windows.size - 1);
  }

  private fire(start: number, panes: readonly Span[]): void {
    let accumulator: unknown;
    for (const pane of panes) accumulator = this.plan.fold.merge(accumulator, this.accumulators.get(pane.start));
    if (accumulator !== undefined) this.emit(start, start + this.windows.size, accumulator);
  }

  /** For a pane whose last window, which ends at `end`, has fired. */
  private retire(pane: number, end: number, time: number): void {
    if (time < this.expiry(end)) {
      this.setTimer(this.expiry(end), pane);
      return;
    }
    this.accumulators.remove(pane);
    this.panes.remove(pane);
  }
}
