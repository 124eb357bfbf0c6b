/** The StreamJob resource, and checks of it whose errors name the field. */
import { z } from 'zod';
import { objectName } from './fields.ts';
import { type Spec, specSchema } from './spec.ts';
import type { Status } from './status.ts';

export const GROUP = 'weir.dev';
export const VERSION = 'v1alpha1';
export const API_VERSION = `${GROUP}/${VERSION}`;
export const KIND = 'StreamJob';
export const PLURAL = 'streamjobs';
/** A job's name is the value of a label on its pods. */
export const LONGEST_NAME = 63;

/** As it is stored: the spec is what the user wrote. */
export interface StreamJob {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace: string; generation: number; annotations?: Record<string, string> };
  spec: Record<string, unknown>;
  status?: Status;
}

/** Thrown for a manifest that cannot be run as written. Each line of the message names a field. */
export class ManifestError extends Error {
  override name = 'ManifestError';
}

const shortName = objectName.max(LONGEST_NAME);
const manifestSchema = z.strictObject({
  apiVersion: z.literal(API_VERSION),
  kind: z.literal(KIND),
  metadata: z.looseObject({ name: shortName, namespace: shortName.default('default') }),
  spec: specSchema,
  status: z.unknown().optional(),
});

export interface Manifest {
  metadata: { name: string; namespace: string };
  spec: Spec;
}

function describeIssue(issue: z.core.$ZodIssue): string[] {
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => `${z.core.toDotPath([...issue.path, key])}: unknown field`);
  }
  return [`${z.core.toDotPath(issue.path) || 'manifest'}: ${issue.message.replace(/^Invalid (input|option): /, '')}`];
}

/** Throws a `ManifestError`. */
export function parseManifest(document: unknown): Manifest {
  const result = manifestSchema.safeParse(document, {
    error: ({ input }) => (input === undefined ? 'is required' : undefined),
  });
  if (!result.success) throw new ManifestError(result.error.issues.flatMap(describeIssue).join('\n'));
  return result.data;
}
