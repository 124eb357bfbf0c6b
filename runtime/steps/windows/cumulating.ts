import type { StepContext } from '../../dataflow/operator.ts';
import type { WindowPlan } from './plan.ts';
import type { CumulatingWindows } from './shapes.ts';
import { WindowOperator } from './window-operator.ts';

/**
 * A record goes into the pane of its step. Each window folds its last pane into the first, and sets the timer of the
 * next. No lateness is allowed: a record whose step has fired counts from the next window on.
 */
export class CumulatingOperator extends WindowOperator {
  private readonly windows: CumulatingWindows;

  constructor(step: StepContext, plan: WindowPlan, windows: CumulatingWindows) {
    super(step, plan);
    this.windows = windows;
  }

  protected accept(input: unknown, time: number): boolean {
    const { cycles, steps } = this.windows;
    const start = cycles.lastStart(time);
    const pane = steps.lastStart(Math.max(time, this.now + 1));
    if (!(pane < start + cycles.size)) return false;
    if (this.accumulators.add(pane, input)) this.setTimer(pane + steps.size - 1, start);
    return true;
  }

  protected onTimer(time: number, start: number): void {
    const { cycles, steps } = this.windows;
    const end = time + 1;
    if (end - steps.size !== start) this.move(end - steps.size, start);
    const accumulator = this.accumulators.get(start);
    if (accumulator === undefined) return;
    if (end < start + cycles.size) this.setTimer(time + steps.size, start);
    else this.accumulators.remove(start);
    this.emit(start, end, accumulator);
  }
}
