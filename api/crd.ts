/** The CustomResourceDefinition, from the zod schemas. */
import { z } from 'zod';
import { SAVEPOINT_KIND, SAVEPOINTS, savepointSpecSchema, savepointStatusSchema } from './savepoint.ts';
import { specSchema } from './spec.ts';
import { statusSchema } from './status.ts';
import { GROUP, KIND, LONGEST_NAME, PLURAL, VERSION } from './stream-job.ts';

export interface SchemaNode {
  type?: string;
  title?: string;
  description?: string;
  default?: unknown;
  enum?: string[];
  required?: string[];
  properties?: Record<string, SchemaNode>;
  additionalProperties?: SchemaNode | boolean;
  items?: SchemaNode;
  [keyword: string]: unknown;
}

/** Rewrites what Kubernetes' rules for structural schemas do not allow. */
function structural({ anyOf, properties, additionalProperties, items, ...node }: SchemaNode): SchemaNode {
  // An empty default says nothing, and the API server would write it into every spec.
  if (typeof node.default === 'object') delete node.default;
  if (node['x-kubernetes-int-or-string']) return { ...node, anyOf: [{ type: 'integer' }, { type: 'string' }] };
  if (items) return { ...node, items: structural(items) };
  if (properties && Object.keys(properties).length > 0) {
    const entries = Object.entries(properties).map(([name, property]) => [name, structural(property)]);
    return { ...node, properties: Object.fromEntries(entries) };
  }
  if (anyOf || properties) return { ...node, 'x-kubernetes-preserve-unknown-fields': true };
  if (typeof additionalProperties !== 'object') return node;
  return { ...node, additionalProperties: structural(additionalProperties) };
}

export function structuralSchema(schema: z.ZodType): SchemaNode {
  return structural(z.toJSONSchema(schema, { target: 'openapi-3.0', io: 'input', reused: 'inline' }) as SchemaNode);
}

const ready = '.status.conditions[?(@.type=="Ready")]';

const printerColumns = [
  { name: 'Phase', type: 'string', jsonPath: '.status.phase' },
  { name: 'Ready', type: 'string', jsonPath: `${ready}.status` },
  { name: 'Reason', type: 'string', jsonPath: `${ready}.reason` },
  { name: 'Workers', type: 'integer', jsonPath: '.status.parallelism' },
  { name: 'Restarts', type: 'integer', jsonPath: '.status.restarts' },
  { name: 'Checkpoint', type: 'date', jsonPath: '.status.lastCheckpoint.time' },
  { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
  { name: 'Message', type: 'string', jsonPath: `${ready}.message`, priority: 1 },
];

interface Definition {
  names: { kind: string; plural: string; shortNames?: string[] };
  description: string;
  metadata: SchemaNode;
  spec: z.ZodType;
  status: z.ZodType;
  /** The status until the operator has written one. */
  unseen?: object;
  scale?: object;
  columns: object[];
}

function crdOf({ names, description, metadata, spec, status, unseen, scale, columns }: Definition): object {
  const openAPIV3Schema: SchemaNode = {
    type: 'object',
    description,
    required: ['spec'],
    properties: {
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      metadata,
      spec: structuralSchema(spec),
      status: { ...structuralSchema(status), ...(unseen && { default: unseen, required: undefined }) },
    },
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${names.plural}.${GROUP}` },
    spec: {
      group: GROUP,
      scope: 'Namespaced',
      names: { ...names, listKind: `${names.kind}List`, singular: names.kind.toLowerCase() },
      versions: [
        {
          name: VERSION,
          served: true,
          storage: true,
          subresources: { status: {}, scale },
          additionalPrinterColumns: columns,
          schema: { openAPIV3Schema },
        },
      ],
    },
  };
}

export function streamJobCrd(): object {
  return crdOf({
    names: { kind: KIND, plural: PLURAL, shortNames: ['sj'] },
    description: 'A stateful streaming job, run exactly once.',
    metadata: { type: 'object', properties: { name: { type: 'string', maxLength: LONGEST_NAME } } },
    spec: specSchema,
    status: statusSchema,
    // Flux takes a resource with no status for healthy.
    unseen: { observedGeneration: -1, conditions: [] },
    scale: { specReplicasPath: '.spec.parallelism', statusReplicasPath: '.status.parallelism' },
    columns: printerColumns,
  });
}

export function savepointCrd(): object {
  return crdOf({
    names: { kind: SAVEPOINT_KIND, plural: SAVEPOINTS },
    description: 'A request for a portable savepoint of a running StreamJob. Deleting it keeps the files.',
    metadata: { type: 'object' },
    spec: savepointSpecSchema,
    status: savepointStatusSchema,
    columns: [
      { name: 'Job', type: 'string', jsonPath: '.spec.jobName' },
      { name: 'Phase', type: 'string', jsonPath: '.status.phase' },
      { name: 'Path', type: 'string', jsonPath: '.status.path' },
      { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
      { name: 'Message', type: 'string', jsonPath: '.status.message', priority: 1 },
    ],
  });
}
