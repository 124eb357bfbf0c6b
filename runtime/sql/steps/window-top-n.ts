import { addStep, type Stream } from '../../sdk/stream.ts';
import { FixedWindows } from '../../steps/windows/shapes.ts';
import { compileComparator } from '../expressions/index.ts';
import type { TopN } from '../relational.ts';
import type { Row } from '../types.ts';
import type { Ranking } from './ranking.ts';
import { wallClockOf } from './window-shapes.ts';
import { windowed } from './windowed.ts';

/** A row moves to the last millisecond of its window, and there the leaders are an aggregate like any other. */
export function windowTopN(input: Stream<Row>, plan: TopN, ranking: Ranking): Stream<Row> {
  const { name, from, to, windowEnd, environment } = plan;
  const compare = compileComparator(plan.order, environment);
  const wallClock = wallClockOf(plan.local ?? false, environment);
  const atWindowTime = addStep([input], {
    name: `${name} (window time)`,
    passesThrough: true,
    create: ({ output }) => ({
      push(row: Row) {
        const last = (row[windowEnd!] as number) - 1;
        output.push(row, wallClock === undefined ? last : wallClock.lastInstantOf(last), '+I');
      },
    }),
  });
  const laterWins = keepsLastRow(plan);
  const add = (leaders: Row[], row: Row): Row[] => {
    const at =
      leaders.findLastIndex((leader) => (laterWins ? compare(leader, row) < 0 : compare(leader, row) <= 0)) + 1;
    if (at < to) leaders.splice(at, 0, row);
    if (leaders.length > to) leaders.pop();
    return leaders;
  };
  const merge = (leaders: Row[], later: Row[]): Row[] =>
    (laterWins ? later.concat(leaders) : leaders.concat(later)).sort(compare).slice(0, to);
  return windowed<Row[]>(atWindowTime, plan, {
    windows: new FixedWindows(1, 1, 0),
    combine: true,
    weigh: (leaders) => leaders.length,
    aggregate: { create: () => [], add, merge },
    emit(output, { value: leaders }, timestamp) {
      for (let at = from - 1; at < leaders.length; at++) output.push(ranking.shown(leaders[at]!, at), timestamp, '+I');
    },
  });
}

/** That is deduplication within windows, where Flink gives a tie to the later row. */
function keepsLastRow({ to, order }: TopN): boolean {
  return (
    to === 1 && order.length === 1 && order[0]!.descending && order[0]!.expression.type.name.startsWith('TIMESTAMP')
  );
}
