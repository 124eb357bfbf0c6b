/** Faults in how the work fits the workers. */
import { TEXT_OF } from '../../../api/alerts.ts';
import type { Finding, JobFigures, NodeFigures } from '../../../api/diagnostics.ts';
import { samplesWithin } from '../growth.ts';
import { sum } from '../live-figures.ts';

const { size, count, share, factor } = TEXT_OF;
const HOT_SHARE = 0.3;
/** Fewer are too few to tell a hot key from chance. */
const LEAST_RECORDS = 500;
const STRAINED = 0.7;
const SATURATED = 0.9;
const LEAST_RELOAD_SHARE = 0.15;
const LEAST_READS_PER_SECOND = 50;
const BACKLOG_WINDOW_MS = 20_000;

/** A step with only a few keys, or one, is no trouble until its worker is short of time. */
function hasHotKey({ job, workers }: JobFigures, { hotKeys = [], skew = 1, records = 0 }: NodeFigures): boolean {
  const [top, next] = hotKeys;
  if (top === undefined || top.share < HOT_SHARE || records < LEAST_RECORDS) return false;
  const standsOut = top.share < 0.999 && top.share >= 4 * (next?.share ?? 0);
  const isStrained = workers[top.worker]!.busy >= STRAINED;
  return job.parallelism > 1 ? skew >= 1.2 && (standsOut || isStrained) : standsOut && isStrained;
}

export function hotKeys(figures: JobFigures): Finding[] {
  return figures.graph.nodes
    .filter((node) => hasHotKey(figures, node))
    .map(({ id, name, hotKeys, skew, recordsPerSecond }) => {
      const top = hotKeys![0]!;
      return {
        cause: 'HotKey',
        step: id,
        summary: `Step "${name}" has a hot key, ${top.key}, whose records all go to one worker`,
        evidence: [
          `That key has ${share(top.share)} of the step's ${count(recordsPerSecond!)} records a second.`,
          `Worker ${top.worker} has it. The step's records on the fullest worker are ${factor(skew!)} times the mean.`,
          `The workers are busy ${figures.workers.map(({ busy }) => share(busy)).join(', ')} of the time.`,
        ],
        fixes: [
          'If the key is a placeholder, such as an empty or unknown id, filter it out before keyBy.',
          'Otherwise split it: key by [key, salt] first, and combine the partial results by key in a second step.',
        ],
        avoid: ['More workers: one key cannot be shared between them.'],
      };
    });
}

/** Only reads that find their entry in RocksDB count: no cache would spare the first read of a new key. */
export function cacheTooSmall({ workers, states }: JobFigures): Finding[] {
  const [worker] = workers
    .filter(({ cacheBytes, cacheLimitBytes }) => cacheBytes >= 0.7 * cacheLimitBytes)
    .filter(({ stateReadsPerSecond }) => stateReadsPerSecond >= LEAST_READS_PER_SECOND)
    .filter(({ cacheReloadShare }) => cacheReloadShare >= LEAST_RELOAD_SHARE)
    .sort((a, b) => b.cacheReloadShare - a.cacheReloadShare);
  if (worker === undefined) return [];
  const [bytes, entries] = [sum(states.map((state) => state.bytes)), sum(states.map((state) => state.entries))];
  // An entry has a header, padding and a place in the index.
  const neededBytes = ((bytes + 48 * entries) * 1.25) / workers.length;
  return [
    {
      cause: 'CacheTooSmall',
      summary: 'The state cache is too small for the keys in use, so reads go to RocksDB',
      evidence: [
        `On worker ${worker.index}, ${share(worker.cacheReloadShare)} of ${count(worker.stateReadsPerSecond)} reads a second fetch an entry that the cache had no room for.`,
        `Its cache is full at ${size(worker.cacheLimitBytes)}, and it is busy ${share(worker.busy)} of the time.`,
        `The job has ${size(bytes)} of state in ${count(entries)} entries.`,
      ],
      fixes: [
        `Raise spec.state.cache, and the memory limit with it. About ${size(Math.max(neededBytes, 2 * worker.cacheLimitBytes))} for each worker would hold all of the state.`,
        'If that is too much for one pod, add workers: each brings a cache of its own.',
      ],
      avoid: ['Tuning checkpoints, which have no part in it.'],
    },
  ];
}

/** For a job that falls behind when nothing else explains it. */
export function slowStep(figures: JobFigures): Finding[] {
  const samples = samplesWithin(figures, BACKLOG_WINDOW_MS);
  const [first, last] = [samples[0], samples.at(-1)];
  const fallenBehind = (last?.backlog ?? 0) - (first?.backlog ?? Number.POSITIVE_INFINITY);
  const busy = Math.max(0, ...figures.workers.map((worker) => worker.busy));
  if (busy < SATURATED || !(fallenBehind > 0 && fallenBehind > (last!.recordsRead - first!.recordsRead) / 10))
    return [];
  const { nodes } = figures.graph;
  const task = nodes.filter(({ id, task }) => id === task).sort((a, b) => b.busy - a.busy)[0]!;
  const steps = nodes.filter((node) => node.task === task.id).map(({ name }) => `"${name}"`);
  return [
    {
      cause: 'SlowStep',
      step: task.id,
      summary: `The workers cannot keep up, and spend most time in ${steps.join(', ')}`,
      evidence: [
        `The backlog has grown by ${count(fallenBehind)} to ${count(last!.backlog!)} records.`,
        `The busiest worker is busy ${share(busy)} of the time, and those steps take ${share(task.busy)}.`,
      ],
      fixes: ['Raise spec.parallelism, or set spec.autoscale.', 'Make the code of those steps cheaper.'],
      avoid: [],
    },
  ];
}
