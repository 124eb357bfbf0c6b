/** Runs on the cluster's network, and prints its figures as JSON. Its arguments are the cluster's folder and a count. */
import { readFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import pLimit from 'p-limit';
import pWaitFor from 'p-wait-for';
import { conditionOf } from '../../api/status.ts';
import { API_VERSION, KIND, PLURAL } from '../../api/stream-job.ts';
import type { StreamJobObject } from '../../operator/kubernetes/cluster-view.ts';
import { userConnection } from '../../operator/kubernetes/connection.ts';
import { KubeApi } from '../../operator/kubernetes/kube-api.ts';
import { ObjectCache } from '../../operator/kubernetes/object-cache.ts';
import { percentile } from '../report.ts';
import { startOperator } from './operator-process.ts';
import { simulatePods, UNSCHEDULED } from './simulated-pods.ts';

const IDLE_SECONDS = 40;
const EDITS = 200;
const EDIT_INTERVAL_MS = 300;
const CLOCK_TICKS = 100;
const WRITES =
  /^apiserver_request_total\{.*resource="(streamjobs|pods|configmaps|secrets|services|persistentvolumeclaims|poddisruptionbudgets)".*verb="(POST|PUT|PATCH|DELETE)".* (\S+)$/;

const [folder, count] = process.argv.slice(2) as [string, string];
const names = Array.from({ length: Number(count) }, (_, index) => `job-${index}`);
const connection = await userConnection();
const credentials = await connection.credentials();
const agent = new Agent({ ca: credentials.ca, keepAlive: true });
const api = new KubeApi({ ...connection, credentials: async () => ({ ...credentials, agent }) });
const { operator } = await startOperator(folder, new URL(connection.server));
let logLines = 0;
createInterface({ input: operator.stderr! }).on('line', (line) => {
  logLines++;
  if (!/"level":30/.test(line)) console.error(line);
});

const editedAt = new Map<string, number>();
const delays = { status: new Map<string, number>(), pod: new Map<string, number>() };
function noteReaction(kind: keyof typeof delays, name: string): void {
  if (editedAt.has(name) && !delays[kind].has(name)) delays[kind].set(name, performance.now() - editedAt.get(name)!);
}

const { signal } = new AbortController();
await simulatePods(api, signal, (name) => noteReaction('pod', name));
const jobs = new ObjectCache<StreamJobObject>(api, {
  resource: PLURAL,
  keyOf: ({ metadata }) => metadata.name,
  onChange: (name) => jobs.of(name)[0]?.status?.observedGeneration === 2 && noteReaction('status', name),
  onError: console.error,
});
jobs.start(signal);

function allReady(): Promise<void> {
  const isReady = (name: string): boolean => {
    const { status } = jobs.of(name)[0] ?? {};
    return (
      status?.observedGeneration === (editedAt.has(name) ? 2 : 1) && conditionOf(status, 'Ready')?.status === 'True'
    );
  };
  return pWaitFor(() => names.every(isReady), { interval: 500, timeout: 600_000 });
}

/** As the API server counts them. Kubernetes writes the status of budgets, and the operator logs each event. */
async function writes(): Promise<number> {
  const lines = await execa({ lines: true })`kubectl get --raw /metrics`;
  const own = lines.stdout.filter((line) => !/"poddisruptionbudgets".*subresource="status"/.test(line));
  return own.reduce((sum, line) => sum + Number(WRITES.exec(line)?.[3] ?? 0), logLines);
}

const fromProc = (file: string): string => readFileSync(`/proc/${operator.pid}/${file}`, 'utf8');
const mebibytes = (field: string): number => Number(fromProc('status').match(`${field}:\\s+(\\d+)`)![1]) / 1024;
function cpuSeconds(): number {
  const [user, system] = fromProc('stat').split(') ')[1]!.split(' ').slice(11).map(Number);
  return (user! + system!) / CLOCK_TICKS;
}

const code = readFileSync('examples/totals.yaml', 'utf8');
const params = { password: { secretKeyRef: { name: 'kafka', key: 'password' } } };
const spec = { job: { code, params }, podTemplate: UNSCHEDULED };
const began = performance.now();
await pLimit(8).map(names, (name) =>
  api.create(PLURAL, { apiVersion: API_VERSION, kind: KIND, metadata: { namespace: 'default', name }, spec }),
);
await allReady();
const launchSeconds = (performance.now() - began) / 1000;

await sleep(5000);
const before = { writes: await writes(), cpu: cpuSeconds() };
if (before.writes < names.length * 5) throw new Error("The API server's metrics do not show the operator's writes");
await sleep(IDLE_SECONDS * 1000);
const idle = {
  cpu: (cpuSeconds() - before.cpu) / IDLE_SECONDS,
  writes: (await writes()) - before.writes,
  memory: mebibytes('VmRSS'),
};

const edits: Promise<unknown>[] = [];
for (const name of names.slice(0, EDITS)) {
  editedAt.set(name, performance.now());
  edits.push(api.patch(PLURAL, jobs.of(name)[0]!, { spec: { job: { params: { version: '2' } } } }));
  await sleep(EDIT_INTERVAL_MS);
}
await Promise.all(edits);
await allReady();

const figures = {
  'creating them all, until all are Ready, s': launchSeconds,
  'resident memory at rest, MiB': idle.memory,
  'peak resident memory, MiB': mebibytes('VmHWM'),
  'CPU at rest, % of a core': idle.cpu * 100,
  [`writes in ${IDLE_SECONDS} s at rest, apart from the Lease`]: idle.writes,
  [`from an edit to its status, median of ${edits.length}, ms`]: percentile([...delays.status.values()], 50),
  'from an edit to its status, p99, ms': percentile([...delays.status.values()], 99),
  'from an edit to its new pod, p99, ms': percentile([...delays.pod.values()], 99),
};
operator.kill();
process.stdout.write(JSON.stringify(figures), () => process.exit(0));
