/** The running figures of all the aggregates of one group, side by side. It is plain data. */
export type Slots = unknown[];

/** 1 for a row that is added, and -1 for one that is taken back. */
export type Sign = 1 | -1;

/** One aggregate, which owns the slots from `at` on. */
export interface AggregateFunction {
  /** Its slots before the first value. They are shared, so none may be an object. */
  readonly initial: Slots;
  add(slots: Slots, at: number, value: unknown, sign: Sign): void;
  /** Adds what `later` has seen. It may take over parts of `later`. */
  merge(slots: Slots, at: number, later: Slots): void;
  /** Only for slots that have seen the group from its start. It may tidy them. */
  result(slots: Slots, at: number): unknown;
  /** For slots that grow with their values: about how many they hold. */
  weigh?(slots: Slots, at: number): number;
}
