import type { Routing, StepNode } from '../../dataflow/graph.ts';
import type { Operator, StepContext } from '../../dataflow/operator.ts';
import { Combiner, type Downstream } from './combiner.ts';
import { CumulatingOperator } from './cumulating.ts';
import { keyOfItem } from './partials.ts';
import type { WindowPlan } from './plan.ts';
import { SessionOperator } from './session.ts';
import { CumulatingWindows, SessionWindows } from './shapes.ts';
import { SlidingOperator } from './sliding.ts';
import { TumblingOperator } from './tumbling.ts';

type Step = Omit<StepNode, 'type' | 'inputs'>;

/** A windowed aggregation is two steps with an exchange between them. All its state is under the second's uid. */
export function windowSteps(
  plan: WindowPlan,
  Sliding = SlidingOperator,
): { combiner: Step; routing: Routing; windows: Step } {
  const { uid } = plan;
  let downstream: Downstream;
  return {
    combiner: {
      name: `${uid} (combiner)`,
      // What it adds to its input, nothing else holds on to.
      passesThrough: true,
      create: (step) => new Combiner(step, plan, () => downstream),
    },
    routing: { type: 'keyed', keyOf: keyOfItem(plan) },
    windows: {
      uid,
      name: uid,
      create(step) {
        downstream = { progress: step.progress, marks: step.operatorState.unionList('progress of the combiners') };
        return operatorFor(step, plan, Sliding);
      },
    },
  };
}

function operatorFor(step: StepContext, plan: WindowPlan, Sliding: typeof SlidingOperator): Operator {
  const { windows } = plan;
  if (windows instanceof SessionWindows) return new SessionOperator(step, plan, windows);
  if (windows instanceof CumulatingWindows) return new CumulatingOperator(step, plan, windows);
  return new (windows.size === windows.slide ? TumblingOperator : Sliding)(step, plan, windows);
}
