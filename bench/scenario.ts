/** One job, written once for each engine. Both read JSON Lines and must write the same lines, in any order. */
export interface Scenario {
  name: string;
  description: string;
  defaultEvents: number;
  /** The same events on every call. */
  events(count: number): Iterable<object>;
  /** The path of a job that takes the params `in` and `out`. */
  weirJob: string;
  /** A main class in bench/flink. */
  flinkClass: string;
}
