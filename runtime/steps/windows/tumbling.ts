import type { StepContext } from '../../dataflow/operator.ts';
import type { WindowPlan } from './plan.ts';
import type { FixedWindows } from './shapes.ts';
import { WindowOperator } from './window-operator.ts';

/** One accumulator and one timer for each key and window. */
export class TumblingOperator extends WindowOperator {
  private readonly windows: FixedWindows;

  constructor(step: StepContext, plan: WindowPlan, windows: FixedWindows) {
    super(step, plan);
    this.windows = windows;
  }

  protected accept(input: unknown, time: number): boolean {
    const start = this.windows.lastStart(time);
    const end = start + this.windows.size;
    if (this.expiry(end) <= this.now) return false;
    if (this.accumulators.add(start, input)) this.setNextTimer(start, end);
    if (end - 1 <= this.now) this.emit(start, end, this.accumulators.get(start));
    return true;
  }

  protected onTimer(time: number, start: number): void {
    const accumulator = this.accumulators.get(start);
    if (accumulator === undefined) return;
    const end = start + this.windows.size;
    if (time >= this.expiry(end)) this.accumulators.remove(start);
    else this.setTimer(this.expiry(end), start);
    if (time === end - 1) this.emit(start, end, accumulator);
  }
}
