/** Events that are recorded once and read by several scenarios. */
export interface Input {
  name: string;
  /** The same events on every call. */
  events(count: number): Iterable<{ key: string }>;
}

/** One job, written once for each engine. Both read JSON Lines and must write the same lines, in any order. */
export interface Scenario {
  name: string;
  input: Input;
  /** At a scale of 1. */
  events: number;
  /** A file in bench/scenarios. It takes the params `in`, `out` and `scenario`, which is this one's name. */
  weirJob: string;
  /** A main class in bench/flink, with the same params. */
  flinkClass: string;
}
