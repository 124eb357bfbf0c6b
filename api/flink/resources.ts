/** The parts of the Flink operator's resources that have a counterpart here. Other fields pass, to be listed. */
import { z } from 'zod';

const amount = z.union([z.string(), z.number()]).transform(String);
const amounts = z.record(z.string(), amount);
const containers = z.array(
  z.looseObject({ name: z.string(), env: z.array(z.looseObject({ name: z.string() })).optional() }),
);

const podTemplate = z.object({
  metadata: z.object({ labels: amounts.optional(), annotations: amounts.optional() }).optional(),
  spec: z.looseObject({ containers: containers.optional(), initContainers: containers.optional() }).optional(),
});

const job = z.looseObject({
  jarURI: z.string().optional(),
  entryClass: z.string().optional(),
  args: z.array(z.coerce.string()).optional(),
  parallelism: z.int().optional(),
  state: z.enum(['running', 'suspended']).optional(),
  upgradeMode: z.enum(['savepoint', 'last-state', 'stateless']).optional(),
  initialSavepointPath: z.string().optional(),
});

const taskManager = z.looseObject({
  resource: z
    .object({ cpu: amount.optional(), memory: amount.optional(), ephemeralStorage: amount.optional() })
    .optional(),
  resources: z.object({ requests: amounts.optional(), limits: amounts.optional() }).optional(),
  replicas: z.int().optional(),
  podTemplate: podTemplate.optional(),
});

const metadata = z.object({ name: z.string(), namespace: z.string().optional(), labels: amounts.optional() });

/** A FlinkDeployment or a FlinkSessionJob. */
export const flinkJobSchema = z.object({
  metadata,
  spec: z.looseObject({
    deploymentName: z.string().optional(),
    flinkConfiguration: z.record(z.string(), z.unknown()).optional(),
    serviceAccount: z.string().optional(),
    podTemplate: podTemplate.optional(),
    taskManager: taskManager.optional(),
    job: job.optional(),
  }),
});

export const flinkSnapshotSchema = z.object({
  metadata,
  spec: z.object({
    jobReference: z.object({ name: z.string() }).optional(),
    savepoint: z.object({ alreadyExists: z.boolean().optional(), path: z.string().optional() }).optional(),
  }),
});

export type FlinkJob = z.output<typeof flinkJobSchema>;
export type FlinkTaskManager = z.output<typeof taskManager>;
export type FlinkPodTemplate = z.output<typeof podTemplate>;
