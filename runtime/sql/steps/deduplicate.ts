import type { Operator, StepContext } from '../../dataflow/operator.ts';
import type { Stream } from '../../sdk/stream.ts';
import type { Deduplicate } from '../relational.ts';
import type { Row } from '../types.ts';
import { keyedStep } from './keyed-step.ts';
import { LatestRows, type Stamped } from './latest-rows.ts';

/** It emits each change, since a temporal join that follows needs every version of a row. */
export function deduplicate(input: Stream<Row>, plan: Deduplicate): Stream<Row> {
  if (plan.keep === 'last') return keyedStep(input, plan, (step) => new LatestRows(step, plan, plan.time));
  const create = plan.time === 'event' ? keepEarliest : keepFirstToArrive;
  return keyedStep(input, plan, (step) => create(step, plan));
}

function keepFirstToArrive({ keyed, output }: StepContext, { ttlMs }: Deduplicate): Operator {
  const seen = keyed.value<true>('seen', { ttl: ttlMs });
  return {
    push(row, timestamp) {
      if (seen.value()) return;
      seen.update(true);
      output.push(row, timestamp, '+I');
    },
  };
}

/** The earliest row waits for the watermark, and does not expire meanwhile. Late rows are dropped, as in Flink. */
function keepEarliest({ keyed, output, progress, metric }: StepContext, { ttlMs }: Deduplicate): Operator {
  const seen = keyed.value<true>('seen', { ttl: ttlMs });
  const candidate = keyed.value<Stamped>('earliest row');
  const lateRecords = metric('counter', 'late_records');
  const timers = keyed.timers('event', () => {
    const [row, timestamp] = candidate.value()!;
    candidate.clear();
    seen.update(true);
    output.push(row, timestamp, '+I');
  });
  return {
    push(row: Row, timestamp) {
      if (timestamp < progress.watermark) lateRecords.value++;
      if (timestamp < progress.watermark || seen.value()) return;
      const current = candidate.value();
      if (current !== undefined && current[1] <= timestamp) return;
      if (current !== undefined) timers.remove(current[1]);
      candidate.update([row, timestamp]);
      timers.add(timestamp);
    },
  };
}
