/** The table of Flink's keys: those that set a field, their older names, and why the others mean nothing here. */
import { closest, distance } from 'fastest-levenshtein';
import { CHECKPOINT_KEYS } from './checkpoint-keys.ts';
import type { Mapping } from './mapping.ts';
import { MEMORY_KEYS } from './memory-keys.ts';
import { RESTART_KEYS } from './restart-keys.ts';
import { SCALE_KEYS } from './scale-keys.ts';
import { SQL_KEYS } from './sql-keys.ts';
import { STATE_KEYS } from './state-keys.ts';

/** In the order in which they are applied: each may look at the fields that those before it have set. */
export const MAPPINGS: Mapping[] = [
  ...SCALE_KEYS,
  ...CHECKPOINT_KEYS,
  ...RESTART_KEYS,
  ...STATE_KEYS,
  ...MEMORY_KEYS,
  ...SQL_KEYS,
];

const OLDER_NAMES: Record<string, string[]> = {
  'execution.checkpointing.aligned-checkpoint-timeout': ['execution.checkpointing.alignment-timeout'],
  'execution.checkpointing.dir': ['state.checkpoints.dir', 'state.backend.fs.checkpointdir'],
  'execution.checkpointing.incremental': ['state.backend.incremental'],
  'execution.checkpointing.num-retained': ['state.checkpoints.num-retained'],
  'execution.checkpointing.unaligned.enabled': ['execution.checkpointing.unaligned'],
  'execution.state-recovery.path': ['execution.savepoint.path'],
  'job.autoscaler.utilization.target': ['job.autoscaler.target.utilization'],
  'restart-strategy.type': ['restart-strategy'],
  's3.endpoint': ['fs.s3a.endpoint', 'presto.s3.endpoint'],
  's3.endpoint.region': ['fs.s3a.endpoint.region', 's3.region'],
  'state.backend.type': ['state.backend'],
  'state.changelog.enabled': ['state.backend.changelog.enabled'],
  'taskmanager.memory.managed.size': ['taskmanager.memory.size'],
  'taskmanager.memory.network.fraction': ['taskmanager.network.memory.fraction'],
  'taskmanager.memory.network.max': ['taskmanager.network.memory.max'],
};

/** The current name first. */
export function namesOf(key: string): string[] {
  const names = [key, ...(OLDER_NAMES[key] ?? [])];
  return key.startsWith('job.autoscaler.') ? [...names, ...names.map((name) => `kubernetes.operator.${name}`)] : names;
}

/** The first that matches counts. A name that ends in `*` stands for all that start with it. */
export const IGNORED: [why: string, names: string][] = [
  [
    'state is left behind only by uid, with spec.upgrade.dropState, or with weir run --allow-non-restored-state',
    'execution.state-recovery.ignore-unclaimed-state execution.savepoint.ignore-unclaimed-state',
  ],
  [
    'a savepoint that a job starts from is never changed',
    'execution.state-recovery.claim-mode execution.savepoint-restore-mode',
  ],
  [
    'checkpoints outlive the job unless spec.deletion.state is delete',
    'execution.checkpointing.externalized-checkpoint-retention',
  ],
  [
    "savepoints go to the job's storage, or where weir savepoint --to says",
    'execution.checkpointing.savepoint-dir state.savepoints.dir savepoints.state.backend.fs.dir',
  ],
  [
    "checkpoints and their changelog always go to the job's storage",
    'execution.checkpointing.storage state.checkpoint-storage state.changelog.storage state.backend.changelog.storage state.changelog.dstl.* dstl.*',
  ],
  ['one checkpoint runs at a time', 'execution.checkpointing.max-concurrent-checkpoints'],
  [
    'a job always recovers from local files where it can',
    'state.backend.local-recovery execution.state-recovery.from-local execution.checkpointing.local-backup.* taskmanager.state.local.root-dirs',
  ],
  ['every job is a stream, and ends when its input does', 'execution.runtime-mode execution.batch*'],
  ["the job's storage holds all that recovery needs", 'high-availability* job-result-store.* zookeeper.*'],
  ['give them as spec.job.params', 'pipeline.global-job-parameters*'],
  ['the name is metadata.name', 'pipeline.name'],
  [
    "the rest of a worker's memory is derived from its limit",
    'taskmanager.memory.task.off-heap.size taskmanager.memory.network.min taskmanager.network.memory.min state.backend.rocksdb.memory.managed state.backend.rocksdb.memory.fixed-per-tm taskmanager.memory.*',
  ],
  ['metrics are always served at /metrics', 'metrics.* state.backend.rocksdb.metrics.* traces.* events.*'],
  ['the REST paths and the dashboard are always served, and weir run takes --port', 'rest.* web.*'],
  ["logs go to the pod's output", 'state.backend.rocksdb.log.dir env.log.*'],
  ['there is no JVM', 'env.* classloader.* pipeline.jars pipeline.classpaths pipeline.generic-types pipeline.force-*'],
  [
    'there is no Flink cluster',
    'jobmanager.* taskmanager.* resourcemanager.* slotmanager.* slot.* cluster.* heartbeat.* blob.* pekko.* akka.* yarn.* historyserver.* query.* queryable-state.* scheduler-mode',
  ],
  ["it only tunes Flink's SQL engine", 'table.*'],
];

/** The names under which people keep credentials. */
export const SECRET_NAME = /password|passwd|secret|token|credential|jaas|keytab|(access|account|api|private)[-_.]?key/i;

const MAPPED_NAMES = new Set(MAPPINGS.flatMap(({ keys }) => keys.flatMap(namesOf)));
const REASONS = IGNORED.flatMap(([why, names]) => names.split(' ').map((name) => ({ why, name })));
const SUGGESTIONS = [...MAPPED_NAMES, ...REASONS.map(({ name }) => name).filter((name) => !name.endsWith('*'))];

export function isMapped(key: string): boolean {
  return MAPPED_NAMES.has(key);
}

/** The known key that this one is a slip of the fingers away from. */
export function suggestionFor(key: string): string | undefined {
  const plain = (name: string): string => name.toLowerCase().replaceAll(/[-_.]/g, '');
  const known = SUGGESTIONS.map(plain);
  const nearest = closest(plain(key), known);
  const isNear = distance(plain(key), nearest) <= Math.min(3, Math.floor(nearest.length / 6));
  return isNear && !SUGGESTIONS.includes(key) ? SUGGESTIONS[known.indexOf(nearest)] : undefined;
}

export function whyIgnored(key: string): string {
  if (SECRET_NAME.test(key)) return 'credentials belong in a Secret, named by spec.storage.secretRef or a param';
  const reason = REASONS.find(({ name }) => (name.endsWith('*') ? key.startsWith(name.slice(0, -1)) : key === name));
  return reason?.why ?? 'Weir has no such setting';
}
