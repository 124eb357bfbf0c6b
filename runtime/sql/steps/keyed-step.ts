import type { Key } from '../../codec/key-codec.ts';
import type { Operator, StepContext } from '../../dataflow/operator.ts';
import type { RowKind } from '../../sdk/connector.ts';
import { addStep, Feed, type Stream } from '../../sdk/stream.ts';
import type { Sign } from '../aggregates/aggregate-function.ts';
import { compileKey } from '../expressions/index.ts';
import type { StepPlan } from '../relational.ts';
import type { Row } from '../types.ts';

/** Adds a stateful step behind an exchange. Nobody changes a row once it is made, so none needs a copy. */
export function keyedStep(
  input: Feed,
  plan: StepPlan,
  create: (step: StepContext) => Operator,
  keyOf: (item: never) => Key = compileKey(plan.keys, plan.environment),
): Stream<Row> {
  const keyed = new Feed(input.graph, input.outlets, { type: 'keyed', keyOf });
  return addStep([keyed], { uid: plan.uid, name: plan.name, passesThrough: true, create });
}

export function signOf(kind: RowKind): Sign {
  return kind === '+I' || kind === '+U' ? 1 : -1;
}
