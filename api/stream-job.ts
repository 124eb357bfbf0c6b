/** The StreamJob resource, and checks of it whose errors name the field. */
import { z } from 'zod';
import { misplacedField, misspeltField } from './field-suggestion.ts';
import { objectName } from './fields.ts';
import { isTree } from './flink/configuration.ts';
import type { Notice } from './flink/notices.ts';
import { withField } from './flink/spec-fields.ts';
import { type Terms, type Translation, translateSpec } from './flink/translate.ts';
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

function unknownField(path: PropertyKey[]): string {
  const field = path.join('.').replace(/^spec\./, '');
  const meant = misspeltField(field) ?? misplacedField(field);
  return `${z.core.toDotPath(path)}: unknown field${meant ? `. Did you mean spec.${meant}?` : ''}`;
}

function describeIssue(issue: z.core.$ZodIssue, origins: Translation['origins']): string[] {
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => unknownField([...issue.path, key]));
  }
  const path = z.core.toDotPath(issue.path) || 'manifest';
  const key = origins.get(path.replace(/^spec\.|\[\d+\]$/g, ''));
  return [`${key ? `${key} (${path})` : path}: ${issue.message.replace(/^Invalid (input|option): /, '')}`];
}

/** A manifest in which the typed fields have taken the place of Flink's keys. */
export interface Translated<Document> extends Pick<Translation, 'origins' | 'notices'> {
  document: Document;
}

/** Throws a `ManifestError`. */
export function translateManifest<Document>(document: Document, withheld?: Terms['withheld']): Translated<Document> {
  if (!isTree(document) || !isTree(document.spec) || !('flinkConfiguration' in document.spec)) {
    return { document, origins: new Map(), notices: [] };
  }
  // Only the API server gives a uid.
  const hasDefaults = isTree(document.metadata) && document.metadata.uid !== undefined;
  const { spec, problems, ...rest } = translateSpec(document.spec, { winner: 'neither', hasDefaults, withheld });
  if (problems.length > 0)
    throw new ManifestError(problems.map((line) => `spec.flinkConfiguration: ${line}`).join('\n'));
  return { document: withField(document, ['spec'], spec), ...rest };
}

/** Throws a `ManifestError`. `earlier` names the keys behind fields that have been translated already. */
export function parseManifest(
  written: unknown,
  earlier: Translation['origins'] = new Map(),
): Manifest & { notices: Notice[] } {
  const { document, origins, notices } = translateManifest(written);
  const result = manifestSchema.safeParse(document, {
    error: ({ input }) => (input === undefined ? 'is required' : undefined),
  });
  if (result.success) return { ...result.data, notices };
  const keys = new Map([...earlier, ...origins]);
  throw new ManifestError(result.error.issues.flatMap((issue) => describeIssue(issue, keys)).join('\n'));
}
