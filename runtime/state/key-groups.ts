/** The key groups from `from` up to, but without, `to`. */
export interface KeyGroupRange {
  from: number;
  to: number;
}

export const MOST_KEY_GROUPS = 32768;

/** Flink's rule, which leaves room to scale up by half. */
export function defaultKeyGroups(parallelism: number): number {
  const wanted = 2 ** Math.ceil(Math.log2(parallelism + Math.floor(parallelism / 2)));
  return Math.min(Math.max(wanted, 128), MOST_KEY_GROUPS);
}

export function workerOfGroup(group: number, keyGroups: number, parallelism: number): number {
  return Math.floor((group * parallelism) / keyGroups);
}

export function groupsOfWorker(worker: number, keyGroups: number, parallelism: number): KeyGroupRange {
  return {
    from: Math.ceil((worker * keyGroups) / parallelism),
    to: Math.ceil(((worker + 1) * keyGroups) / parallelism),
  };
}

/** Those of `items` that overlap `range`, each cut down to the overlap. */
export function within<T extends { range: KeyGroupRange }>(items: readonly T[], range: KeyGroupRange): T[] {
  return items
    .map((item) => ({
      ...item,
      range: { from: Math.max(item.range.from, range.from), to: Math.min(item.range.to, range.to) },
    }))
    .filter((item) => item.range.from < item.range.to);
}
