/** A TaskManager's memory keys. A TaskManager is a pod, and each of its slots is a worker with an equal share. */
import { SIZED_WRITE_BUFFERS } from '../rocksdb-options.ts';
import { parseSize, quantityBytes } from '../units.ts';
import { direct, fraction, type Given, type Mapping, NoEffect } from './mapping.ts';

const MEMORY = 'taskmanager.memory';
const PROCESS = `${MEMORY}.process.size`;
const FLINK = `${MEMORY}.flink.size`;
const MANAGED = `${MEMORY}.managed.size`;
const MANAGED_FRACTION = `${MEMORY}.managed.fraction`;
const NETWORK_MAX = `${MEMORY}.network.max`;
const NETWORK_FRACTION = `${MEMORY}.network.fraction`;
const PER_SLOT = 'state.backend.rocksdb.memory.fixed-per-slot';
const WRITE_RATIO = 'state.backend.rocksdb.memory.write-buffer-ratio';
const LIMIT = 'resources.limits.memory';

const MIB = 2 ** 20;
/** Flink's defaults. */
const DEFAULTS = { managedFraction: '0.4', writeRatio: '0.5' };
const NO_TOTAL = new NoEffect(`a share needs a total: give ${PROCESS}`);

/** As both Kubernetes and a spec take it. */
export function mebibytes(bytes: number): string {
  if (bytes < MIB) throw new RangeError('comes to less than 1 MiB: give a unit, as in 512mb');
  return `${Math.floor(bytes / MIB)}Mi`;
}

function sizeOf(given: Given, key: string): number | undefined {
  const text = given.text(key);
  return text === undefined ? undefined : parseSize(text);
}

function workers(given: Given): number {
  return Number(given.field('workersPerPod')) || 1;
}

/** Infinite when there is no total to take it from. */
function share(given: Given, text: string): number {
  const total = sizeOf(given, FLINK) ?? quantityBytes(String(given.field(LIMIT) ?? ''));
  return fraction(text) * (total || Number.POSITIVE_INFINITY);
}

function network(given: Given): string | NoEffect {
  const part = given.text(NETWORK_FRACTION);
  const most = sizeOf(given, NETWORK_MAX) ?? Number.POSITIVE_INFINITY;
  const bytes = part === undefined ? most : Math.min(share(given, part), most);
  return Number.isFinite(bytes) ? mebibytes(bytes / workers(given)) : NO_TOTAL;
}

/** Flink gives all managed memory to RocksDB. Here half goes to the cache of entries in front of it. */
function managed(field: string, note: string, part: (writeRatio: number, given: Given) => number): Mapping {
  const read = (given: Given): string | NoEffect => {
    if (given.field('state.backend') === 'hashmap') return new NoEffect('the state backend is hashmap');
    const ofPod = sizeOf(given, MANAGED) ?? share(given, given.text(MANAGED_FRACTION) ?? DEFAULTS.managedFraction);
    const bytes = sizeOf(given, PER_SLOT) ?? ofPod / workers(given);
    if (bytes === 0) return new NoEffect('the state backend is rocksdb, which needs memory');
    if (!Number.isFinite(bytes)) return NO_TOTAL;
    return mebibytes(bytes * part(fraction(given.text(WRITE_RATIO) ?? DEFAULTS.writeRatio), given));
  };
  return { keys: [MANAGED, MANAGED_FRACTION, PER_SLOT, WRITE_RATIO], field, note, read, isEstimate: true };
}

export const MEMORY_KEYS: Mapping[] = [
  direct(PROCESS, LIMIT, (text) => mebibytes(parseSize(text))),
  direct(FLINK, LIMIT, (text) => mebibytes(parseSize(text)), {
    isEstimate: true,
    note: 'Unless the limit is set otherwise. It is the total that fractions are taken from.',
  }),
  direct(`${MEMORY}.task.heap.size`, 'state.heap', (text, given) => mebibytes(parseSize(text) / workers(given)), {
    note: "Divided among the pod's workers.",
  }),
  {
    keys: [NETWORK_FRACTION, NETWORK_MAX],
    field: 'state.networkBuffers',
    read: network,
    note: 'The smaller, divided likewise.',
  },
  managed('state.cache', "Half of a worker's share of managed memory.", () => 0.5),
  managed(
    'state.rocksdb.writeBufferSize',
    'The ratio of the other half, over the number of memtables.',
    (ratio, given) => (0.5 * ratio) / (Number(given.field('state.rocksdb.writeBufferCount')) || SIZED_WRITE_BUFFERS),
  ),
  managed('state.rocksdb.blockCache', 'The rest.', (ratio) => 0.5 * (1 - ratio)),
];
