import type { StepContext } from '../../dataflow/operator.ts';
import type { WindowPlan } from './plan.ts';
import type { SessionWindows } from './shapes.ts';
import { SpanIndex } from './span-index.ts';
import { WindowOperator } from './window-operator.ts';

/** A session that grows keeps its timer, which finds the new end when it is due: most records touch no timer. */
export class SessionOperator extends WindowOperator {
  private readonly gap: number;
  private readonly sessions: SpanIndex;

  constructor(step: StepContext, plan: WindowPlan, windows: SessionWindows) {
    super(step, plan);
    this.gap = windows.gap;
    this.sessions = new SpanIndex(step.keyed, `index of ${windows.name}`);
  }

  protected accept(input: unknown, first: number, last: number): boolean {
    const { accumulators, sessions, now } = this;
    const touched = sessions.touching(first, last + this.gap);
    const start = Math.min(first, touched[0]?.start ?? first);
    const end = Math.max(last + this.gap, touched.at(-1)?.end ?? last);
    if (this.expiry(end) <= now) return false;
    for (const session of touched) {
      if (session.start === start) continue;
      this.move(session.start, start);
      sessions.remove(session.start);
    }
    accumulators.add(start, input);
    const formerEnd = touched[0]?.start === start ? touched[0].end : undefined;
    if (formerEnd !== end) sessions.put(start, end);
    if (formerEnd === undefined || formerEnd - 1 <= now) this.setNextTimer(start, end);
    if (end - 1 <= now) this.emit(start, end, accumulators.get(start));
    return true;
  }

  protected onTimer(time: number, start: number): void {
    const [session] = this.sessions.touching(start, start);
    if (session?.start !== start) return;
    const { end } = session;
    const accumulator = time === end - 1 ? this.accumulators.get(start) : undefined;
    if (time >= this.expiry(end)) this.forget(start);
    else this.setTimer(time < end - 1 ? end - 1 : this.expiry(end), start);
    if (accumulator !== undefined) this.emit(start, end, accumulator);
  }

  private forget(start: number): void {
    this.accumulators.remove(start);
    this.sessions.remove(start);
  }
}
