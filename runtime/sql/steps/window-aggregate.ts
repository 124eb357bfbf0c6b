import { addStep, type Stream } from '../../sdk/stream.ts';
import type { Sign, Slots } from '../aggregates/aggregate-function.ts';
import { Aggregation, ROWS } from '../aggregates/aggregation.ts';
import { refuseLag } from '../aggregates/calls.ts';
import { compileProjection } from '../expressions/index.ts';
import type { WindowAggregate } from '../relational.ts';
import { SqlError } from '../sql-error.ts';
import type { Row } from '../types.ts';
import { signOf } from './keyed-step.ts';
import { engineWindows, wallClockOf } from './window-shapes.ts';
import { windowed } from './windowed.ts';

/** An accumulator is a partial followed by the group's columns. */
export function windowAggregate(input: Stream<Row>, plan: WindowAggregate): Stream<Row> {
  const { aggregates, updating, environment, time } = plan;
  refuseLag(aggregates);
  if (updating && time === 'processing') {
    throw new SqlError('rows that are updated or deleted cannot be windowed by processing time. Use an event time');
  }
  const aggregation = new Aggregation(aggregates, updating, environment);
  const { partialWidth } = aggregation;
  const columnsOf = compileProjection(plan.keys, environment);
  const hasColumns = plan.keys.length > 0;
  return windowed<Slots>(updating ? withSigns(input, plan) : input, plan, {
    windows: engineWindows(plan.window),
    time,
    wallClock: wallClockOf(plan.local, environment),
    combine: aggregation.canCombine,
    weigh: aggregation.grows ? (partial) => aggregation.weigh(partial) : undefined,
    aggregate: {
      create: () => aggregation.createPartial(),
      add(partial, row) {
        if (hasColumns && partial.length === partialWidth) partial.push(...columnsOf(row));
        aggregation.add(partial, row, updating ? (row[row.length - 1] as Sign) : 1);
        return partial;
      },
      merge(partial, later) {
        aggregation.merge(partial, later);
        return partial;
      },
    },
    emit(output, { start, end, value }, timestamp) {
      if ((value[ROWS] as number) <= 0) return;
      const row = aggregation.appendResults(value.slice(partialWidth), aggregation.totalOf(value));
      row.push(start, end);
      output.push(row, timestamp, '+I');
    },
  });
}

/** Windows take only inserts, so each row is followed by its sign. */
function withSigns(input: Stream<Row>, { name }: WindowAggregate): Stream<Row> {
  return addStep([input], {
    name: `${name} (signs)`,
    passesThrough: true,
    create: ({ output }) => ({
      push: (row: Row, timestamp, kind) => output.push([...row, signOf(kind)], timestamp, '+I'),
    }),
  });
}
