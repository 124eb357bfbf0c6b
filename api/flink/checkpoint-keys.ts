/** Keys for checkpoints, their storage and the state to start from. */
import { direct, flag, type Given, type Mapping, NoEffect, number, oneOf, type Reader } from './mapping.ts';

const CHECKPOINTING = 'execution.checkpointing';
const CHANGELOG = 'state.changelog.enabled';
const INCREMENTAL = `${CHECKPOINTING}.incremental`;

function strategy(given: Given): string {
  if (flag(given.text(CHANGELOG) ?? 'false')) return 'changelog';
  return flag(given.text(INCREMENTAL) ?? 'true') ? 'incremental' : 'full';
}

/** Its errors never quote the URL, which may hold a password. */
function location(text: string): string {
  if (/^\w+:\/\/[^/]*@/.test(text) && /^s3/i.test(text)) throw new RangeError('must hold no credentials');
  const url = text.replace(/^s3[anp]?:\/\//i, 's3://').replace(/^(file:)?\/+/, 'file:///');
  if (!/^(s3|file):\/\//.test(url)) throw new RangeError('must be s3://bucket/prefix or file:///folder');
  return url.replace(/\/+$/, '');
}

function ofBucket(reader: (text: string) => string): Reader {
  return (text, given) =>
    String(given.field('storage.url')).startsWith('s3://')
      ? reader(text)
      : new NoEffect('the job names no s3:// storage of its own');
}

export const CHECKPOINT_KEYS: Mapping[] = [
  direct(`${CHECKPOINTING}.interval`, 'checkpoint.interval'),
  direct(`${CHECKPOINTING}.timeout`, 'checkpoint.timeout'),
  direct(`${CHECKPOINTING}.min-pause`, 'checkpoint.minPause'),
  direct(`${CHECKPOINTING}.tolerable-failed-checkpoints`, 'checkpoint.tolerableFailures', number),
  direct(`${CHECKPOINTING}.num-retained`, 'checkpoint.retained', number),
  direct(
    `${CHECKPOINTING}.mode`,
    'checkpoint.mode',
    oneOf({ EXACTLY_ONCE: 'exactly-once', AT_LEAST_ONCE: 'at-least-once' }),
    {
      caution: (mode) => (mode === 'at-least-once' ? 'gives up exactly-once: a restart may repeat results' : undefined),
    },
  ),
  direct(`${CHECKPOINTING}.unaligned.enabled`, 'checkpoint.unaligned', flag),
  direct(`${CHECKPOINTING}.aligned-checkpoint-timeout`, 'checkpoint.unalignedAfter'),
  {
    keys: [CHANGELOG, INCREMENTAL],
    field: 'checkpoint.strategy',
    read: strategy,
    note: '`changelog` if that is on, else `incremental`, or `full` if that is off.',
  },
  direct(`${CHECKPOINTING}.dir`, 'storage.url', location, {
    note: '`s3://`, `s3a://`, `s3p://` or `file://`. Any other file system is an error.',
    caution: (url) =>
      `puts the job's state below NAMESPACE/NAME in that ${String(url).startsWith('file:') ? 'folder, which all pods must mount' : 'bucket'}. Flink's checkpoints there are not read`,
  }),
  direct(
    's3.endpoint',
    'storage.endpoint',
    ofBucket((text) => (text.includes('://') ? text : `https://${text}`)),
    { caution: () => 'chooses the store that holds the state' },
  ),
  direct('s3.endpoint.region', 'storage.region', ofBucket(String)),
  direct('execution.state-recovery.path', 'fromSavepoint', (text) => (/^s3/i.test(text) ? location(text) : text), {
    note: "One of Weir's savepoints.",
    caution: () => "replaces the job's state with that savepoint, once. It must be one of Weir's, not of Flink's",
  }),
];
