/** Other people's FlinkDeployments and configuration files. Each must import, and work as `spec.flinkConfiguration`. */
import assert from 'node:assert/strict';
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, parseAllDocuments } from 'yaml';
import { flatten } from '../api/flink/configuration.ts';
import type { Imported } from '../api/flink/import-job.ts';
import { fieldOf } from '../api/flink/spec-fields.ts';
import { savepointSpecSchema } from '../api/savepoint.ts';
import { KIND, parseManifest, translateManifest } from '../api/stream-job.ts';
import { readFlinkFile } from '../cli/flink-file.ts';
import { toYaml } from '../cli/import-command.ts';
import { manifest } from '../test/manifests.ts';
import type { Suite } from './suite.ts';

/** The files that hold no job and ask for no savepoint. */
const NOTHING_TO_IMPORT = ['canary', 'snapshot--checkpoint', 'snapshot--savepoint-already-exists'];

/** Fields of the first imported job once it is parsed, read off each file by Flink's rules. */
const EXPECTED: Record<string, Record<string, unknown>> = {
  basic: { parallelism: 2, workersPerPod: 2, 'resources.requests.memory': '2048Mi', 'upgrade.mode': 'stateless' },
  'basic-checkpoint-ha': {
    'storage.url': 'file:///flink-data/checkpoints',
    'podTemplate.spec.containers.0.name': 'job',
  },
  'basic-session-deployment-and-job': { parallelism: 4, 'resources.limits.memory': '2048Mi' },
  'autoscaling--autoscaling': {
    'autoscale.max': 24,
    'autoscale.stabilisation': 60_000,
    'checkpoint.intervalMs': 60_000,
  },
  'autoscaling--autoscaling-dynamic': { 'autoscale.targetUtilisation': 0.5, maxParallelism: 32 },
  'flink-beam-example--beam-example': { 'job.params.output': 'file://opt/output.txt' },
  'snapshot--job-from-savepoint': { fromSavepoint: undefined },
  'apache-operations-playground': { 'state.backend': 'hashmap', 'resources.limits.memory': '1728Mi' },
  'apache-statefun-distribution': { 'restart.attempts': 2_147_483_647, 'state.dataFolders': ['/local/state/rocksdb'] },
  'ihm-scpro-pipeline': { workersPerPod: 4, 'state.networkBytes': 64 * 2 ** 20 },
  'ververica-statefun-workshop': { 'checkpoint.strategy': 'incremental', 'state.rocksdb.threads': 4 },
  'wikimedia-cirrus-updater': {
    'restart.maxDelayMs': 120_000,
    'restart.multiplier': 2,
    'savepoints.interval': 300_000,
  },
  'wikimedia-page-content-enrich': {
    'restart.delayMs': 180,
    'checkpoint.retained': 10,
    'checkpoint.intervalMs': 10_000,
  },
  'wikimedia-rdf-updater': { savepoints: undefined },
};

function checkPrinted(imported: Imported): unknown {
  const printed = parse(toYaml(imported), { version: '1.1' });
  assert.deepEqual(printed, JSON.parse(JSON.stringify(imported.document)));
  return printed.kind === KIND ? parseManifest(printed).spec : savepointSpecSchema.parse(printed.spec);
}

/** No key of a file that Flink runs is taken for misspelt. Gives how many are ignored. */
function checkAsConfiguration(flinkConfiguration: Record<string, unknown>): string {
  const { notices } = parseManifest(manifest({ flinkConfiguration }));
  assert.deepEqual(
    notices.filter(({ kind }) => kind === 'misspelt'),
    [],
  );
  const ignored = notices.filter(({ kind }) => kind === 'ignored').length;
  const { origins } = translateManifest(manifest({ flinkConfiguration }));
  return `${flatten(flinkConfiguration).size} keys: ${ignored} ignored, and the rest set ${origins.size} fields`;
}

async function runFile(file: string, name: string): Promise<string[]> {
  const { resources, skipped } = await readFlinkFile(file);
  assert.equal(resources.length === 0, NOTHING_TO_IMPORT.includes(name), skipped.join('\n'));
  const [first] = resources.map(checkPrinted);
  for (const [path, value] of Object.entries(EXPECTED[name] ?? {})) assert.deepEqual(fieldOf(first, path), value, path);
  const configurations = parseAllDocuments(readFileSync(file, 'utf8'))
    .map((document) => document.toJS())
    .flatMap((document) => (document.kind ? (document.spec?.flinkConfiguration ?? []) : document));
  return [...skipped, ...configurations.map(checkAsConfiguration)];
}

export const flinkManifests: Suite = {
  folder: 'flink-manifests',
  load: (path) =>
    globSync('*/*.yaml', { cwd: path })
      .sort()
      .map((file) => {
        const id = file.replace(/\.yaml$/, '');
        return { id, run: () => runFile(join(path, file), id.split('/')[1]!) };
      }),
};
