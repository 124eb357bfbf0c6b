import { TEXT_OF } from '../../../api/alerts.ts';
import type { StateBound } from '../../dataflow/graph.ts';

export interface JoinedSide {
  name: string;
  /** Whether its rows are those of a table, rather than all the events of a stream. */
  isTable: boolean;
  ttlMs: number | undefined;
}

/** What bounds a regular join, and which matches its TTLs can lose. */
export function joinBound(sides: JoinedSide[], alternatives: string[]): StateBound {
  const endless = sides.filter(({ isTable, ttlMs }) => !isTable && ttlMs === undefined);
  const kept = sides.map(({ name, isTable, ttlMs }) => {
    if (ttlMs !== undefined) return `a row of ${name} for ${TEXT_OF.duration(ttlMs)} after it was last written`;
    return isTable ? `the current rows of ${name}` : `every row of ${name} for ever`;
  });
  const losses = sides.flatMap(({ name, ttlMs }, port) => {
    if (ttlMs === undefined) return [];
    const other = sides[1 - port]!.name;
    return `A row of ${other} loses its match with a row of ${name} that is more than ${TEXT_OF.duration(ttlMs)} old`;
  });
  const counted =
    losses.length > 0 ? ['The counters unmatched_left_rows and unmatched_right_rows include such rows'] : [];
  const why = [`a regular join keeps ${kept.join(', and ')}`, ...losses, ...counted].join('. ');
  return endless.length === 0 ? { bounded: true, why } : { bounded: false, why, alternatives };
}
