/** Makes each call that people make, on one shape of state. A call that fails, or loses a value, fails the scenario. */
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import getPort from 'get-port';
import { Background } from '../background.ts';
import { ROOT, scratchFolder } from '../folders.ts';
import { usageOf } from '../measure.ts';
import { weirStatus } from '../weir.ts';
import { type Shape, STATE, uidsOf } from './shapes.ts';

export interface Cost {
  ms: number;
  peakBytes: number;
}

const WEIR = join(ROOT, 'bin/weir.js');
const REPORT_PEAK = join(import.meta.dirname, 'report-peak.js');
const SCRIPT = join(import.meta.dirname, 'state-script.ts');
const REST_CALLS = 20;
const SAMPLE_MS = 50;

async function command(...args: string[]): Promise<Cost> {
  const { durationMs, stderr } = await execa(process.execPath, ['--import', REPORT_PEAK, WEIR, ...args], {
    stdin: 'ignore',
    stdout: 'ignore',
  });
  return { ms: durationMs, peakBytes: Number(/(\d+) kB$/.exec(stderr)![1]) * 1024 };
}

/** For work that the job does: the memory is that of all its processes. */
async function inJob(processes: Background, work: () => Promise<unknown>, calls = 1): Promise<Cost> {
  let peakBytes = 0;
  const sample = (): void => {
    peakBytes = Math.max(peakBytes, usageOf(processes.pids).residentBytes);
  };
  const sampler = setInterval(sample, SAMPLE_MS);
  const began = performance.now();
  try {
    for (let call = 0; call < calls; call++) await work();
    const ms = (performance.now() - began) / calls;
    sample();
    return { ms, peakBytes };
  } finally {
    clearInterval(sampler);
  }
}

async function get(url: string): Promise<string> {
  const response = await fetch(url);
  const text = await response.text();
  if (!response.ok) throw new Error(`${url} answered ${text}`);
  return text;
}

async function* callsToJob(shape: Shape, at: (name: string) => string): AsyncGenerator<[string, Cost]> {
  const [library, input, output] = [join(import.meta.dirname, 'idle-job.ts'), at('in'), at('out')].map((path) =>
    JSON.stringify(path),
  );
  const job = at('job.ts');
  await mkdir(at('in'));
  await writeFile(
    job,
    `import { idleJob } from ${library};\nexport default idleJob(${shape.steps}, ${input}, ${output});`,
  );
  // These depend on the job's code, and not on its state.
  for (const name of shape.grows === 'steps' ? ['validate', 'explain', 'package'] : [])
    yield [`weir ${name}`, await command(name, job)];

  await using processes = new Background();
  const port = await getPort({ host: '127.0.0.1' });
  const state = ['--state-dir', at('state')];
  processes.start([
    process.execPath,
    WEIR,
    'run',
    job,
    ...state,
    '--port',
    `${port}`,
    '--from-savepoint',
    at('changed'),
  ]);
  const restored = (): Promise<unknown> =>
    processes.until('the restore', async () => weirStatus(at('state'))?.lastRestore, SAMPLE_MS);
  yield ['weir run --from-savepoint', await inJob(processes, restored)];
  yield ['weir savepoint', await inJob(processes, () => command('savepoint', ...state, '--to', at('exported')))];
  yield ['weir status', await command('status', ...state)];
  const origin = `http://127.0.0.1:${port}`;
  const { id } = JSON.parse(await get(`${origin}/jobs`)).jobs[0];
  for (const path of ['/jobs/:id', '/jobs/:id/checkpoints', '/metrics']) {
    const url = origin + path.replace(':id', id);
    yield [`GET ${path}`, await inJob(processes, () => get(url), REST_CALLS)];
  }
  yield ['weir stop', await command('stop', ...state)];
}

export async function* allCalls(shape: Shape): AsyncGenerator<[string, Cost]> {
  await using folder = await scratchFolder();
  const at = (name: string): string => join(folder.path, name);
  const script = (work: string, ...paths: string[]): Promise<Cost> =>
    command('state', 'run', SCRIPT, work, JSON.stringify(shape), ...paths.map(at));
  yield ['weir/state: bootstrap', await script('bootstrap', 'first')];
  yield ['weir/state: change', await script('change', 'first', 'changed')];
  yield* callsToJob(shape, at);
  for (const work of ['read', 'readAll']) yield [`weir/state: ${work}`, await script(work, 'exported')];
  yield ['weir state list', await command('state', 'list', at('exported'))];
  yield ['weir state summary', await command('state', 'summary', at('exported'))];
  yield ['weir state dump', await command('state', 'dump', at('exported'), '--uid', uidsOf(1)[0]!, '--state', STATE)];
  yield ['weir state diff', await command('state', 'diff', at('changed'), at('exported'))];
}
