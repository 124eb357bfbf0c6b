/**
 * The spec of a StreamJob. Types, defaults, the CRD and the field reference all come from here.
 * A new top-level field calls for new pods when it changes, and reaches them in the `Revision` as it is parsed here.
 * One that should restart nothing belongs among the `policyFields`.
 */
import { z } from 'zod';
import { dataKey, duration, objectName, quantity, withRules } from './fields.ts';
import { policyFields } from './policy-spec.ts';
import { repairsSchema } from './repair.ts';
import { restartSchema } from './restart-spec.ts';
import type { CheckpointSettings } from './revision.ts';
import { stateSchema } from './state-spec.ts';

const MOST_WORKERS_PER_POD = 256;
const MOST_KEY_GROUPS = 32_768;
const CODE_SOURCES = ['code', 'sql', 'configMap', 'url', 'path'] as const;

const param = z
  .union(
    [
      z.string(),
      z.boolean(),
      z.number().refine((value) => Math.abs(value) <= Number.MAX_SAFE_INTEGER, 'would lose digits: put it in quotes'),
      z.strictObject({ secretKeyRef: z.strictObject({ name: objectName, key: dataKey }) }),
    ],
    { error: 'must be text or { secretKeyRef: { name, key } }' },
  )
  .transform((value) => (typeof value === 'object' ? value : String(value)));

const job = withRules(
  z.strictObject({
    code: z.string().min(1).optional().describe('The job itself, in TypeScript or JavaScript.'),
    sql: z
      .string()
      .min(1)
      .optional()
      .describe('The job as a Flink SQL script. Other sources hold SQL if their name ends in .sql.'),
    configMap: z
      .strictObject({
        name: objectName.describe("The ConfigMap's name."),
        key: dataKey.optional().describe('The entry that holds the code. Needed when there are several.'),
      })
      .optional()
      .describe('A ConfigMap that holds the job. An edit to it is rolled out as an upgrade.'),
    url: z
      .string()
      .regex(/^s3:\/\/[^/]+\/.+$/, 'must be s3://bucket/key')
      .optional()
      .describe("An s3:// object that holds the job, read with the storage's endpoint and credentials."),
    path: z.string().min(1).optional().describe('A file in the pod. Under weir run it is relative to the manifest.'),
    params: z
      .record(z.string(), param)
      .default({})
      .describe('What job.param(name) returns: text, or { secretKeyRef: { name, key } } for a value from a Secret.'),
  }),
  [
    {
      message: `needs exactly one of ${CODE_SOURCES.join(', ')}`,
      cel: `[${CODE_SOURCES.map((source) => `has(self.${source})`).join(', ')}].exists_one(given, given)`,
      holds: (value) => CODE_SOURCES.filter((source) => value[source] !== undefined).length === 1,
    },
  ],
);

const checkpoint = z
  .strictObject({
    interval: duration(10).prefault('10s').describe('Time between checkpoints. Output is committed with each.'),
    timeout: duration(10).prefault('10min').describe('A checkpoint that takes longer has failed.'),
    minPause: duration().prefault('0s').describe('The least time from the end of a checkpoint to the next.'),
    tolerableFailures: z.int32().min(0).default(3).describe('Failed checkpoints in a row that do not restart the job.'),
    retained: z.int32().min(1).default(1).describe('How many completed checkpoints are kept.'),
    mode: z
      .enum(['exactly-once', 'at-least-once'])
      .default('exactly-once')
      .describe('With at-least-once, no input waits for a barrier, and a restart may repeat results.'),
    strategy: z
      .enum(['changelog', 'incremental', 'full'])
      .default('changelog')
      .describe("What a checkpoint uploads: the changed entries, RocksDB's new files, or all of the state."),
    unaligned: z
      .boolean()
      .default(true)
      .describe('Whether barriers may overtake queued records, which are then stored with the checkpoint.'),
    unalignedAfter: duration().prefault('500ms').describe('How long barriers wait in line before they overtake.'),
  })
  .transform(
    ({ interval, timeout, minPause, unaligned, unalignedAfter, ...rest }): CheckpointSettings => ({
      intervalMs: interval,
      timeoutMs: timeout,
      minPauseMs: minPause,
      unalignedAfterMs: unaligned ? unalignedAfter : undefined,
      ...rest,
    }),
  );

export const storageSchema = z.strictObject({
  url: z
    .string()
    .regex(/^(s3:\/\/[^/@:]+(\/.*)?|file:\/\/\/.+)$/, 'must be s3://bucket/prefix or file:///folder')
    .transform((url) => url.replace(/\/+$/, ''))
    .describe('s3://bucket/prefix, or file:///folder on a mount that all pods share.'),
  endpoint: z
    .string()
    .regex(/^https?:\/\/[^/@]+\/?$/, 'must be http://host:port or https://host:port')
    .optional()
    .describe('The address of an S3-compatible store. AWS unless given.'),
  region: z.string().min(1).optional().describe("The bucket's region."),
  secretRef: z
    .strictObject({ name: objectName.describe("The Secret's name.") })
    .optional()
    .describe("A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Without it the pod's own identity is used."),
});

export const resourcesSchema = z.strictObject({
  requests: z.record(z.string(), quantity).optional().describe('As for any container.'),
  limits: z.record(z.string(), quantity).optional().describe("As for any container. Memory sizes the worker's caches."),
});

const podTemplate = z.strictObject({
  metadata: z
    .strictObject({
      labels: z.record(z.string(), z.string()).optional().describe('Added to each pod.'),
      annotations: z.record(z.string(), z.string()).optional().describe('Added to each pod.'),
    })
    .optional()
    .describe('Labels and annotations.'),
  spec: z.looseObject({}).optional().describe('Part of a pod spec. The main container is named job.'),
});

export const specSchema = withRules(
  z.strictObject({
    job: job.describe('The code and its params.'),
    parallelism: z.int32().min(1).max(MOST_KEY_GROUPS).default(1).describe('The number of workers.'),
    workersPerPod: z
      .int32()
      .min(1)
      .max(MOST_WORKERS_PER_POD)
      .default(1)
      .describe('How many workers share a pod, with its volume and its resources.'),
    maxParallelism: z
      .int32()
      .min(1)
      .max(MOST_KEY_GROUPS)
      .optional()
      .describe("The number of key groups, which bounds parallelism. The job's first start fixes it."),
    checkpoint: checkpoint.prefault({}).describe('When state is saved and output is committed.'),
    restart: restartSchema.prefault({}).describe("The restart strategy, by Flink's formulas."),
    state: stateSchema.prefault({}).describe('Where workers keep state between checkpoints.'),
    storage: storageSchema
      .optional()
      .describe("Where checkpoints go: below url/namespace/name. The chart's storage unless given."),
    ...policyFields,
    fromSavepoint: z
      .string()
      .min(1)
      .optional()
      .describe('A savepoint to start from, in place of any state that the job has. Each value acts once.'),
    repairs: repairsSchema
      .optional()
      .describe('What weir skip and weir restore ask for. A new id launches the job again, and acts once.'),
    suspend: z.boolean().default(false).describe('Stops the job with a savepoint and removes its pods.'),
    image: z.string().min(1).optional().describe("An image built on Weir's. The operator's own unless given."),
    resources: resourcesSchema.prefault({}).describe("Each pod's resources. The chart's job.resources unless given."),
    podTemplate: podTemplate.prefault({}).describe('Merged into each pod. Lists of named items merge by name.'),
    flinkConfiguration: z
      .looseObject({})
      .optional()
      .describe("Flink's keys, flat or nested, in place of the fields that they stand for."),
  }),
  [
    {
      message: 'parallelism must not exceed maxParallelism',
      cel: '!has(self.maxParallelism) || self.parallelism <= self.maxParallelism',
      holds: ({ parallelism, maxParallelism = parallelism }) => parallelism <= maxParallelism,
    },
  ],
);

/** With defaults filled in, durations in milliseconds and sizes in bytes. */
export type Spec = z.output<typeof specSchema>;
export type StorageSpec = z.output<typeof storageSchema>;
export type Resources = z.output<typeof resourcesSchema>;
