/** From one form of changelog to the other. */
import type { Stream } from '../../sdk/stream.ts';
import type { Materialize, Normalize } from '../relational.ts';
import type { Row } from '../types.ts';
import { rowsEqual } from '../values/order.ts';
import { keyedStep, signOf } from './keyed-step.ts';
import { LatestRows, type Stamped } from './latest-rows.ts';

export function normalize(input: Stream<Row>, plan: Normalize): Stream<Row> {
  return keyedStep(input, plan, (step) => new LatestRows(step, plan, 'processing'));
}

/** A key shows the last of its rows that has not been taken back. */
export function materialize(input: Stream<Row>, plan: Materialize): Stream<Row> {
  return keyedStep(input, plan, ({ keyed, output }) => {
    const state = keyed.value<Stamped[]>('live rows', { ttl: plan.ttlMs });
    return {
      push(row: Row, timestamp, kind) {
        const live = state.value() ?? [];
        if (signOf(kind) > 0) {
          live.push([row, timestamp]);
          state.update(live);
          output.push(row, timestamp, live.length === 1 ? '+I' : '+U');
          return;
        }
        const at = live.findIndex(([other]) => rowsEqual(other, row));
        if (at < 0) return;
        live.splice(at, 1);
        const last = live.at(-1);
        state.update(last && live);
        if (last === undefined) output.push(row, timestamp, '-D');
        else if (at === live.length) output.push(last[0], last[1], '+U');
      },
    };
  });
}
