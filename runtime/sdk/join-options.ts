/** What the joins of a keyed stream are told. */
import type { Duration } from '../../api/units.ts';
import type { Key } from '../codec/key-codec.ts';

export type JoinType = 'inner' | 'left' | 'right' | 'full';

type LeftOf<Left, Type> = Type extends 'right' | 'full' ? Left | null : Left;
type RightOf<Right, Type> = Type extends 'left' | 'full' ? Right | null : Right;

/** The result of a join without `select`. An outer join has null for the side that is missing. */
export interface Joined<Left, Right, Type extends JoinType = 'inner'> {
  left: LeftOf<Left, Type>;
  right: RightOf<Right, Type>;
}

export interface CommonJoinOptions<Left, Right, Type extends JoinType, Out> {
  /** The default is `inner`. */
  type?: Type;
  /** A condition beside the equal keys. It must not change the rows, and must always give the same answer for them. */
  on?(left: Left, right: Right): unknown;
  select?(left: LeftOf<Left, Type>, right: RightOf<Right, Type>): Out;
  /** Change it when a change to the keys, the rows' shape or `on` makes the stored rows unfit. They are then refused. */
  version?: string | number;
}

export interface JoinSideOptions<Row> {
  /**
   * What identifies a row: `'key'` if the join's key does, or else a function. A row then replaces the one before it,
   * and a delete needs to carry only the keys.
   */
  unique?: 'key' | ((row: Row) => Key);
  /** A row is forgotten this long after it was last written, and loses the matches that come later. */
  ttl?: Duration;
}

export interface JoinOptions<Left, Right, Type extends JoinType, Out>
  extends CommonJoinOptions<Left, Right, Type, Out> {
  left?: JoinSideOptions<Left>;
  right?: JoinSideOptions<Right>;
}

export interface IntervalJoinOptions<Left, Right, Type extends JoinType, Out>
  extends CommonJoinOptions<Left, Right, Type, Out> {
  /** Rows match where `left + lower <= right <= left + upper`. Either may be negative, as in `'-5min'`. */
  lower: Duration;
  upper: Duration;
  lowerExclusive?: boolean;
  upperExclusive?: boolean;
  /** Rows are kept this much longer, and are late only this far behind the watermark. The default is 0. */
  allowedLateness?: Duration;
  /** The tags of the side outputs that get the late rows. */
  lateLeftTo?: string;
  lateRightTo?: string;
  /** Joins a late row with the rows that are still there, as Flink SQL does, rather than dropping it. */
  joinLate?: boolean;
  /** Holds the watermark back by as long as a row is kept, so that later steps can go by either row's own time. */
  delayWatermark?: boolean;
  /** Goes by the time at which rows arrive, so that they need no event time. */
  byClock?: boolean;
}

export interface TemporalJoinOptions<Left, Right, Type extends 'inner' | 'left', Out>
  extends CommonJoinOptions<Left, Right, Type, Out> {
  /** A key's versions go when it has been unused for between `min` and `max`. By default `max` is 1.5 times `min`. */
  idleRetention?: Duration | { min: Duration; max: Duration };
}

export interface LatestJoinOptions<Left, Right, Type extends 'inner' | 'left', Out>
  extends CommonJoinOptions<Left, Right, Type, Out> {
  /** A row of the table goes when it has been neither written nor joined for this long. */
  idleRetention?: Duration;
  /** Keeps a row until its `+U` replaces it, for a table in which each `-U` is followed by one with the same key. */
  ignoreUpdateBefore?: boolean;
}
