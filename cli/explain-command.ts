/** `weir explain`: a job's steps, and what bounds the state of each. It reads and writes no data. */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { TEXT_OF } from '../api/alerts.ts';
import { messageOf } from '../api/errors.ts';
import { parseManifest } from '../api/stream-job.ts';
import { type Bundle, bundleJob } from '../runtime/code/bundle.ts';
import { CodeError } from '../runtime/code/code-error.ts';
import { loadJobModule } from '../runtime/code/load.ts';
import { Assembly } from '../runtime/dataflow/assembly.ts';
import type { Graph, GraphNode, StateBound } from '../runtime/dataflow/graph.ts';
import { temporaryFolder } from '../runtime/savepoint/scratch-files.ts';
import { JobDefinition } from '../runtime/sdk/job.ts';
import { placeholder } from '../runtime/sql/syntax/tokens.ts';
import type { StateDeclaration } from '../runtime/state/descriptors.ts';
import { StateHost } from '../runtime/state/state-host.ts';
import { say, UsageError } from './exit.ts';
import { codeOnThisMachine, plainParams } from './job-code.ts';
import { readJobFile } from './job-file.ts';
import { applyOverrides, type Overrides } from './overrides.ts';
import { planSql } from './sql-check.ts';

interface ExplainedStep {
  /** Counts from 1. */
  number: number;
  type: GraphNode['type'];
  name: string;
  uid?: string;
  connector?: string;
  inputs: { from: number; routing: string }[];
  summary?: string;
  /** `bounded` is absent where only the job's own code knows. */
  state?: Omit<StateBound, 'bounded'> & { bounded?: boolean };
}

async function graphOf({ code, sql }: Bundle, params: Record<string, string>): Promise<Graph> {
  if (sql) return planSql(sql, params).graph;
  await using folder = await temporaryFolder();
  const file = join(folder.path, 'job.mjs');
  await writeFile(file, code);
  const definition = await loadJobModule(file);
  if (!(definition instanceof JobDefinition))
    throw new Error('a job file must end with `export default defineJob(...)`');
  const missing = new Set<string>();
  try {
    return await definition.build(params, (name) => {
      missing.add(name);
      return placeholder(name);
    });
  } catch (cause) {
    if (missing.size === 0) throw cause;
    const options = [...missing].map((name) => `--param ${name}=VALUE`).join(' ');
    throw new Error(`${messageOf(cause)}\nIf a param without a value is the cause, give ${options}`, { cause });
  }
}

/** Steps declare their states as they are created. None is opened or given a record. */
function declaredStates(graph: Graph): StateDeclaration[] {
  const clock = { now: Date.now };
  const states = new StateHost(clock);
  const idle = (): void => {};
  new Assembly(graph, {
    ...{ workerIndex: 0, parallelism: 1, states, clock, wake: idle, fail: idle, slowestWatermark: () => 0 },
    log: { info: say, warn: say },
    transport: { send: idle, acknowledge: idle },
  });
  return states.declarations();
}

function declaredBound(states: StateDeclaration[]): ExplainedStep['state'] {
  const held = states.filter(({ kind }) => kind !== 'timers');
  if (held.length === 0) return undefined;
  const lives = held.map(
    ({ name, ttlMs }) => `"${name}" ${ttlMs ? `has a TTL of ${TEXT_OF.duration(ttlMs)}` : 'has no TTL'}`,
  );
  if (held.every(({ ttlMs }) => ttlMs)) return { bounded: true, why: lives.join(', ') };
  return {
    why: `${lives.join(', ')}. Without one, state is unbounded unless the keys are limited or the code clears it`,
  };
}

function stepsOf(graph: Graph): ExplainedStep[] {
  const states = declaredStates(graph);
  return graph.nodes.map((node, index) => ({
    number: index + 1,
    type: node.type,
    name: node.name,
    uid: node.uid,
    connector: node.type === 'source' ? node.source.kind : node.type === 'sink' ? node.sink.kind : undefined,
    inputs: node.inputs.map(({ from, routing }) => ({
      from: graph.nodes.indexOf(from.node) + 1,
      routing: routing.type,
    })),
    summary: node.summary,
    state: node.bound ?? declaredBound(states.filter(({ uid }) => uid === graph.idOf(node))),
  }));
}

function linesOf({ number, type, name, connector, inputs, summary, state }: ExplainedStep): string[] {
  const title = type === 'step' ? name : `${type} ${name} (${connector})`;
  const from = inputs.map(({ from, routing }) => (routing === 'forward' ? from : `${from} (${routing})`)).join(', ');
  const verdict = state?.bounded === undefined ? 'up to the code' : state.bounded ? 'bounded' : 'UNBOUNDED';
  const details = [
    summary,
    state && `state, ${verdict}: ${state.why}`,
    ...(state?.alternatives ?? []).map((one) => `  instead: ${one}`),
  ];
  const indented = details.flatMap((line) => (line ? [`      ${line}`] : []));
  return [`${String(number).padStart(4)}. ${title}${from && `, from ${from}`}`, ...indented];
}

export async function explain(path: string, options: Overrides & { json?: boolean }): Promise<void> {
  const file = await readJobFile(path);
  const jobs: { name: string; steps: ExplainedStep[] }[] = [];
  for (const written of file.jobs) {
    const { metadata, spec } = parseManifest((await applyOverrides(written, options)).document);
    const entry = codeOnThisMachine(spec.job, file);
    if (!entry)
      throw new UsageError(`the code of ${metadata.name} is not on this machine: run weir explain on its file`);
    try {
      const bundle = await bundleJob(entry, { dependencies: 'external' });
      jobs.push({ name: metadata.name, steps: stepsOf(await graphOf(bundle, plainParams(spec.job))) });
    } catch (cause) {
      throw new CodeError(messageOf(cause), { cause });
    }
  }
  if (options.json) return console.log(JSON.stringify(jobs, null, 2));
  for (const { name, steps } of jobs) console.log([name, ...steps.flatMap(linesOf)].join('\n'));
}
