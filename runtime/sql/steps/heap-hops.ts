import { detached } from '../../codec/detached.ts';
import { type Key, keyIdentity } from '../../codec/key-codec.ts';
import type { StepContext } from '../../dataflow/operator.ts';
import { PartialResult } from '../../steps/windows/partials.ts';
import type { WindowPlan } from '../../steps/windows/plan.ts';
import type { FixedWindows } from '../../steps/windows/shapes.ts';
import { SlidingOperator } from '../../steps/windows/sliding.ts';
import type { Slots } from '../aggregates/aggregate-function.ts';
import { weightOf } from './mini-batch.ts';

/** An accumulator weighs its size and its number of windows. That bounds the heap, and what one watermark sets off. */
const MOST_WEIGHT = 262_144;

interface Group {
  key: Key;
  identity: unknown;
  panes: number;
  /** Of the window that is being fired. */
  total: Slots | undefined;
}

interface Pane {
  accumulators: Map<Group, Slots>;
  weight: number;
}

/**
 * HOP by event time, for accumulators of a fixed size. While a backlog is read, most windows open and close between two
 * checkpoints, so a key without stored panes keeps its panes on the heap, and they are stored only if a barrier comes.
 */
export class HeapHops extends SlidingOperator {
  private readonly context: StepContext;
  private readonly hops: FixedWindows;
  private readonly groups = new Map<unknown, Group>();
  private readonly held = new Map<number, Pane>();
  /** The keys of `held`, in order. */
  private readonly starts: number[] = [];
  private weight = 0;
  private firedUpTo = Number.NEGATIVE_INFINITY;

  constructor(step: StepContext, plan: WindowPlan, windows: FixedWindows) {
    super(step, plan, windows);
    this.context = step;
    this.hops = windows;
  }

  watermark(time: number): void {
    const { hops, starts } = this;
    while (starts.length > 0) {
      const start = hops.firstStart(Math.max(starts[0]!, this.firedUpTo + 1));
      if (start + hops.size - 1 > time) return;
      this.fireHeld(start);
      while (starts.length > 0 && starts[0]! < start + hops.slide) this.forget(starts.shift()!);
    }
  }

  release(): void {
    this.watermark(this.now);
    for (const pane of this.starts.splice(0)) {
      for (const [{ key }, accumulator] of this.held.get(pane)!.accumulators) {
        this.context.keyed.scope.set(key);
        super.accept(Object.assign(new PartialResult(key, pane), { accumulator }), pane);
      }
      this.forget(pane);
    }
  }

  protected override accept(input: unknown, time: number): boolean {
    const { hops, now, plan } = this;
    const end = hops.lastStart(time) + hops.size;
    const group = end > time && end - 1 > now ? this.groupOnHeap() : undefined;
    if (group === undefined) return super.accept(input, time);
    this.firedUpTo = now;
    const pane = this.paneAt(hops.paneOf(time));
    const before = pane.accumulators.get(group);
    const after =
      input instanceof PartialResult ? plan.fold.merge(before, input.accumulator) : plan.fold.add(before, input);
    pane.accumulators.set(group, detached(after as Slots));
    if (before !== undefined) return true;
    group.panes++;
    const weight = weightOf(after as Slots) + Math.ceil(hops.size / hops.slide);
    pane.weight += weight;
    this.weight += weight;
    if (this.weight > MOST_WEIGHT) this.release();
    return true;
  }

  private groupOnHeap(): Group | undefined {
    const key = this.context.keyed.scope.key!;
    const identity = typeof key === 'object' ? keyIdentity(key) : key;
    let group = this.groups.get(identity);
    if (group !== undefined || !this.panes.isEmpty) return group;
    group = { key: detached(key), identity: detached(identity), panes: 0, total: undefined };
    this.groups.set(group.identity, group);
    return group;
  }

  private paneAt(pane: number): Pane {
    if (!this.held.has(pane)) {
      this.held.set(pane, { accumulators: new Map(), weight: 0 });
      this.starts.splice(this.starts.findLastIndex((start) => start < pane) + 1, 0, pane);
    }
    return this.held.get(pane)!;
  }

  private fireHeld(start: number): void {
    const end = start + this.hops.size;
    const groups: Group[] = [];
    this.firedUpTo = end - 1;
    for (const pane of this.starts) {
      if (pane >= end) break;
      this.held.get(pane)!.accumulators.forEach((accumulator, group) => {
        if (group.total === undefined) groups.push(group);
        group.total = group.total ? (this.plan.fold.merge(group.total, accumulator) as Slots) : accumulator.slice();
      });
    }
    for (const group of groups) {
      const { key, total: value } = group;
      group.total = undefined;
      this.context.output.push({ key, start, end, value }, end - 1, '+I');
    }
  }

  private forget(pane: number): void {
    const { accumulators, weight } = this.held.get(pane)!;
    for (const group of accumulators.keys()) if (--group.panes === 0) this.groups.delete(group.identity);
    this.weight -= weight;
    this.held.delete(pane);
  }
}
