import type { KeyedState, NamespacedState } from '../../state/keyed-state.ts';
import { PartialResult } from './partials.ts';
import type { Fold, WindowPlan } from './plan.ts';

/** The accumulators of the current key, by the start of a window or pane. */
export interface Accumulators {
  /** Takes a record or a partial result, and tells whether it was the first. */
  add(start: number, input: unknown): boolean;
  get(start: number): unknown;
  remove(start: number): void;
}

export function accumulatorsFor(keyed: KeyedState, plan: WindowPlan): Accumulators {
  const { windows, state, fold, weigh } = plan;
  if (weigh !== undefined) return new TieredAccumulators(keyed, windows.name, fold, weigh);
  const cells = keyed.namespaced(windows.name, state);
  return {
    add(start, input) {
      const stored = cells.get(start);
      cells.set(start, include(fold, stored, input));
      return stored === undefined;
    },
    get: (start) => cells.get(start),
    remove: (start) => cells.remove(start),
  };
}

function include(fold: Fold, accumulator: unknown, input: unknown): unknown {
  return input instanceof PartialResult ? fold.merge(accumulator, input.accumulator) : fold.add(accumulator, input);
}

/** The newest part, and the weights of the older ones, oldest first. */
type Head = [newest: unknown, weights: number[]];

const HEAVIEST_HEAD = 16;

/**
 * Accumulators that grow with their records are kept in parts, each over twice as heavy as the next. A record rewrites
 * only the lightest, and each value is rewritten a logarithmic number of times.
 */
class TieredAccumulators implements Accumulators {
  private readonly heads: NamespacedState<Head>;
  private readonly tiers: NamespacedState<unknown>;
  private readonly fold: Fold;
  private readonly weigh: NonNullable<WindowPlan['weigh']>;

  constructor(keyed: KeyedState, name: string, fold: Fold, weigh: NonNullable<WindowPlan['weigh']>) {
    this.heads = keyed.namespaced(name);
    this.tiers = keyed.namespaced(`older parts of ${name}`);
    this.fold = fold;
    this.weigh = weigh;
  }

  add(start: number, input: unknown): boolean {
    const stored = this.heads.get(start);
    const weights = stored?.[1] ?? [];
    let newest = include(this.fold, stored?.[0], input);
    if (this.weigh(newest) > HEAVIEST_HEAD) {
      while (weights.length > 0 && weights.at(-1)! <= 2 * this.weigh(newest)) {
        weights.pop();
        newest = this.fold.merge(this.tiers.get([start, weights.length]), newest);
        this.tiers.remove([start, weights.length]);
      }
      this.tiers.set([start, weights.length], newest);
      weights.push(this.weigh(newest));
      newest = undefined;
    }
    this.heads.set(start, [newest, weights]);
    return stored === undefined;
  }

  get(start: number): unknown {
    const [newest, weights = []] = this.heads.get(start) ?? [];
    let older: unknown;
    for (const tier of weights.keys()) older = this.fold.merge(older, this.tiers.get([start, tier]));
    return this.fold.merge(older, newest);
  }

  remove(start: number): void {
    for (const tier of this.heads.get(start)?.[1].keys() ?? []) this.tiers.remove([start, tier]);
    this.heads.remove(start);
  }
}
