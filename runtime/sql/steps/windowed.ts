import type { Output } from '../../dataflow/operator.ts';
import type { Aggregate } from '../../sdk/state.ts';
import { addStep, Feed, type Stream } from '../../sdk/stream.ts';
import type { WindowResult } from '../../sdk/windows.ts';
import { windowSteps } from '../../steps/windows/index.ts';
import { Fold, type WindowPlan } from '../../steps/windows/plan.ts';
import { compileKey } from '../expressions/index.ts';
import type { StepPlan } from '../relational.ts';
import type { Row } from '../types.ts';
import { HeapHops } from './heap-hops.ts';

interface Windowing<Accumulator> extends Pick<WindowPlan, 'windows' | 'combine' | 'time' | 'wallClock'> {
  aggregate: Omit<Aggregate<Row, Accumulator, Accumulator>, 'result'>;
  weigh: ((accumulator: Accumulator) => number) | undefined;
  emit(output: Output, window: WindowResult<unknown, Accumulator>, timestamp: number): void;
}

/** Runs rows through the job API's window steps, where a row is late once the last of its windows has fired. */
export function windowed<Accumulator>(input: Feed, plan: StepPlan, windowing: Windowing<Accumulator>): Stream<Row> {
  const { aggregate, weigh, emit, ...timing } = windowing;
  const { combiner, routing, windows } = windowSteps(
    {
      ...timing,
      uid: plan.uid,
      keyOf: compileKey(plan.keys, plan.environment),
      latenessMs: 0,
      lateTo: undefined,
      fold: new Fold({ ...aggregate, result: (accumulator) => accumulator }),
      state: {},
      weigh,
      recordsNeverChange: true,
    },
    weigh === undefined && timing.time === 'event' && timing.wallClock === undefined ? HeapHops : undefined,
  );
  const combined = addStep([input], { ...combiner, name: `${plan.name} (combiner)` });
  const keyed = new Feed(input.graph, combined.outlets, routing);
  return addStep([addStep([keyed], { ...windows, name: plan.name, passesThrough: true })], {
    name: `${plan.name} (results)`,
    passesThrough: true,
    create: ({ output }) => ({
      push: (window: WindowResult<unknown, Accumulator>, timestamp) => emit(output, window, timestamp),
    }),
  });
}
