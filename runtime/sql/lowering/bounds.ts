/** Says what bounds each step's state. */
import { TEXT_OF } from '../../../api/alerts.ts';
import type { StateBound } from '../../dataflow/graph.ts';

export const duration: (milliseconds: number) => string = TEXT_OF.duration;

export const BY_WATERMARK = 'the watermark';

export function bounded(why: string): StateBound {
  return { bounded: true, why };
}

export function passingOf(time: 'event' | 'processing'): string {
  return time === 'event' ? BY_WATERMARK : 'the clock';
}

interface Keeping {
  /** What the step holds, as in "one row for each id". */
  holds: string;
  /** Why that is limited without a TTL, if it is. */
  limit: string | false;
  ttlMs: number | undefined;
  /** What happens once an entry has expired. */
  afterExpiry: string;
  instead?: string;
}

/** For a step that keeps something for each key that it has seen. */
export function keyedBound({ holds, limit, ttlMs, afterExpiry, instead }: Keeping): StateBound {
  if (ttlMs)
    return bounded(`it keeps ${holds}, until ${duration(ttlMs)} after the last write. After that, ${afterExpiry}`);
  if (limit) return bounded(`it keeps ${holds}, and ${limit}`);
  return {
    bounded: false,
    why: `it keeps ${holds} for ever, so it grows as long as new values arrive`,
    alternatives: [...(instead ? [instead] : []), `SET 'table.exec.state.ttl', after which ${afterExpiry}`],
  };
}

export const OF_A_TABLE = 'its input is no larger than a table';
