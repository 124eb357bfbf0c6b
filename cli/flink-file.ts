/** Reads what Flink's users have: resources of its operator, or a configuration file. */
import { basename } from 'node:path';
import { z } from 'zod';
import { flatten, isTree } from '../api/flink/configuration.ts';
import { type Imported, importJob } from '../api/flink/import-job.ts';
import { isMapped } from '../api/flink/keys.ts';
import { type FlinkJob, flinkJobSchema, flinkSnapshotSchema } from '../api/flink/resources.ts';
import { SAVEPOINT_KIND } from '../api/savepoint.ts';
import { API_VERSION, ManifestError } from '../api/stream-job.ts';
import { overlay } from '../operator/kubernetes/overlay.ts';
import { nameFromFile } from './job-file.ts';
import { type Document, parseDocuments, readYamlText } from './yaml-file.ts';

export interface ImportedFile {
  resources: Imported[];
  /** Why each of the file's other documents gives nothing. */
  skipped: string[];
}

/** Flink read flink-conf.yaml line by line, so it holds values that YAML refuses, such as `*.jar` or `a: b`. */
function legacyLines(text: string): Document[] {
  const lines = text.split('\n').map((line) => /^\s*([^:\s]+)\s*: (.*)/.exec(line.split('#')[0]!));
  return [Object.fromEntries(lines.filter((match) => match !== null).map(([, key, value]) => [key, value]))];
}

async function readDocuments(file: string): Promise<Document[]> {
  const text = await readYamlText(file);
  // As in Flink, the last of two equal keys counts: its images append to the file.
  return parseDocuments(file, text, false).catch((error) => {
    if (basename(file) === 'flink-conf.yaml' && !/^[ \t]+[^#\s]/m.test(text)) return legacyLines(text);
    throw error;
  });
}

function checked<Schema extends z.ZodType>(schema: Schema, document: Document): z.output<Schema> {
  // Flink's operator takes an empty field for a missing one.
  const result = schema.safeParse(JSON.parse(JSON.stringify(document, (_, value) => value ?? undefined)));
  if (result.success) return result.data;
  const lines = result.error.issues.map(({ path, message }) => `${z.core.toDotPath(path)}: ${message}`);
  throw new ManifestError(`${document.kind} ${document.metadata?.name}: ${lines.join('\n')}`);
}

function importResource({ metadata, spec }: FlinkJob, cluster?: FlinkJob): Imported {
  const whole = { ...cluster?.spec, ...spec };
  const podTemplate = overlay(whole.podTemplate, whole.taskManager?.podTemplate);
  // A session cluster's size says nothing about one of its jobs.
  const taskManager = cluster ? { ...whole.taskManager, replicas: undefined } : whole.taskManager;
  const configuration = new Map([cluster?.spec, spec].flatMap((part) => [...flatten(part?.flinkConfiguration ?? {})]));
  const imported = importJob({ metadata, spec: { ...whole, podTemplate, taskManager } }, configuration);
  if (spec.deploymentName && !cluster) {
    imported.toDo.push(
      `Its session cluster ${spec.deploymentName} is not in the file. Add it, to import its settings too.`,
    );
  } else if (!spec.job) {
    imported.toDo.push('This is a session cluster, with no job. Make a StreamJob like this for each of its jobs.');
  }
  return imported;
}

function importSnapshot(document: Document): Imported | string {
  const { metadata, spec } = checked(flinkSnapshotSchema, document);
  if (spec.savepoint?.alreadyExists) return "it names a savepoint of Flink's, which Weir cannot read";
  if (!spec.savepoint || !spec.jobReference) return 'it asks for no savepoint, and checkpoints need no request';
  return {
    document: { apiVersion: API_VERSION, kind: SAVEPOINT_KIND, metadata, spec: { jobName: spec.jobReference.name } },
    toDo: spec.savepoint.path
      ? ["It goes to the job's storage. To choose the place, set spec.path to a new folder."]
      : [],
    leftOut: [],
  };
}

function importDocument(document: Document, all: Document[]): Imported | string {
  if (document.kind === 'FlinkStateSnapshot') return importSnapshot(document);
  if (document.kind !== 'FlinkDeployment' && document.kind !== 'FlinkSessionJob')
    return "it is none of Flink's resources";
  if (!document.spec) return 'it has no spec';
  const runsOn = (job: Document, cluster: Document): boolean =>
    cluster.kind === 'FlinkDeployment' && job.spec?.deploymentName === cluster.metadata?.name;
  if (all.some((job) => runsOn(job, document))) return 'it is a session cluster, whose settings go to each of its jobs';
  const cluster = all.find((other) => runsOn(document, other));
  return importResource(checked(flinkJobSchema, document), cluster && checked(flinkJobSchema, cluster));
}

function importConfiguration(file: string, documents: Document[], name: string): Imported {
  const configuration = new Map(documents.filter(isTree).flatMap((document) => [...flatten({ ...document })]));
  if (![...configuration.keys()].some((key) => key.includes('.') || isMapped(key))) {
    throw new ManifestError(`${file}: holds neither a FlinkDeployment nor any of Flink's keys`);
  }
  return importJob({ metadata: { name }, spec: {} }, configuration);
}

/** `name` is for a configuration file, which has none. Throws a `ManifestError`. */
export async function readFlinkFile(file: string, name: string = nameFromFile(file)): Promise<ImportedFile> {
  const documents = await readDocuments(file);
  const result: ImportedFile = { resources: [], skipped: [] };
  try {
    if (!documents.some(({ kind }) => kind))
      return { ...result, resources: [importConfiguration(file, documents, name)] };
    for (const document of documents) {
      const imported = importDocument(document, documents);
      if (typeof imported !== 'string') result.resources.push(imported);
      else result.skipped.push(`${document.kind} ${document.metadata?.name} is left out: ${imported}`);
    }
    return result;
  } catch (error) {
    throw error instanceof RangeError ? new ManifestError(`${file}: ${error.message}`) : error;
  }
}
