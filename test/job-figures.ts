/** Made-up figures of a job, for the alerts and the doctor. */
export const NOW = 1_800_000_000_000;
export const HOUR = 3_600_000;

export function checkpoint(change = {}, phases = {}) {
  const quick = { prepareMs: 0, alignmentMs: 1, syncMs: 0, uploadMs: 20, recordMs: 10, commitMs: 5 };
  const usual = { id: 1, status: 'Completed', durationMs: 36, sinkFlushMs: 1, uploadedBytes: 1000, fullBytes: 9000 };
  return { ...usual, phases: { ...quick, ...phases }, ...change };
}

/** A job with one state that has run for `ms`. `at(share of that time)` gives `{ bytes, records, timers, ... }`. */
export function figures({
  ms = 4 * HOUR,
  at = (_share) => ({}),
  state = {},
  node = {},
  worker = {},
  job = {},
  checkpoints = {},
  ...rest
} = {}) {
  const samples = Array.from({ length: 201 }, (_, index) => {
    const { bytes = 1000, records = index * 1e5, timers = 0, ...sample } = at(index / 200);
    const states = {
      totals: { [state.name ?? 'total']: { bytes, entries: bytes / 100 }, timers: { bytes: 0, entries: timers } },
    };
    return { time: NOW - ms + (ms * index) / 200, recordsRead: records, states, ...sample };
  });
  const began = NOW - ms;
  const shares = { busy: 0.1, backPressured: 0, stateBytes: 0 };
  return {
    time: NOW,
    job: {
      phase: 'Running',
      parallelism: 1,
      startedAt: began,
      firstRunAt: began,
      runningSince: began,
      checkpoint: { intervalMs: 10_000, timeoutMs: 600_000, minPauseMs: 0, strategy: 'changelog' },
      ...job,
    },
    graph: {
      nodes: [
        { id: 'orders', name: 'orders', type: 'source', task: 'orders', hasEventTime: true, ...shares },
        { id: 'totals', name: 'totals', type: 'step', task: 'totals', recordsPerSecond: 100, ...shares, ...node },
        { id: 'out', name: 'out', type: 'sink', task: 'totals', ...shares },
      ],
      edges: [
        { from: 'orders', to: 'totals', routing: 'keyed' },
        { from: 'totals', to: 'out', routing: 'forward' },
      ],
    },
    states: [
      { step: 'totals', name: 'total', kind: 'value', bytes: 1000, entries: 10, ...state },
      { step: 'totals', name: 'timers', kind: 'timers', ...samples.at(-1).states.totals.timers },
    ],
    workers: [
      { index: 0, busy: 0.1, volumeUsedBytes: 1, volumeBytes: 10, cacheBytes: 1, cacheLimitBytes: 10, ...worker },
    ],
    samples,
    checkpoints: {
      failedInARow: 0,
      lastCompletedAt: NOW - 5000,
      history: [checkpoint(), checkpoint()],
      ...checkpoints,
    },
    exceptions: [],
    timeline: [{ time: began, type: 'Started' }],
    ...rest,
  };
}
