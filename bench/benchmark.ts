export const ENGINES = ['weir', 'flink', 'flink-hashmap'] as const;
export type EngineName = (typeof ENGINES)[number];

export interface Options {
  /** Multiplies the number of events, the size of large state and the length of timed runs. */
  scale: number;
  /** How many measurements each median is taken of. */
  runs: number;
  engine: EngineName[];
  parallelism: number[];
  /** Of Nexmark. Without it, all of them run. */
  query?: string[];
}

/** Something that `--scenario` can name. It prints its results on standard output, and progress on standard error. */
export interface Benchmark {
  name: string;
  run(options: Options): Promise<void>;
}
