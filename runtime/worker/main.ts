/** A worker process. Its supervisor starts it with its index, pipes the job's code to it, and relays its calls. */
import { basename } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { jobStorage } from '../../api/revision.ts';
import { loadJobModule } from '../code/load.ts';
import { Peers } from '../exchange/peers.ts';
import { JobDefinition } from '../sdk/job.ts';
import { openStore } from '../storage/open-store.ts';
import { readPodEnvironment } from '../supervisor/pod-environment.ts';
import { Reporter } from '../supervisor/reporting.ts';
import { workerFolders } from '../supervisor/volume.ts';
import { splitMemory, workerMemory } from './memory-budget.ts';
import { type CoordinatorApi, connectRpc, NOT_RUNNING, type WorkerApi } from './protocol.ts';
import { callsOf, type Network, Worker } from './worker.ts';

const STATS_INTERVAL_MS = 250;
/** When a peer dies, its own failure is the one worth reporting, so it gets this long to arrive. */
const PEER_LOSS_GRACE_MS = 3000;

const [index, codeFile] = process.argv.slice(2) as [string, string];
const workerIndex = Number(index);
const { revision, assignment, address, token, params, secrets } = readPodEnvironment(process.env);
const log = new Reporter(`worker ${workerIndex}`, secrets);

// A terminal signals the whole process group, but a worker ends only with its supervisor.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));

let worker: Worker | undefined;
let failed = false;
const coordinator = connectRpc<CoordinatorApi, WorkerApi>(
  callsOf(() => worker!),
  { post: (message) => process.send!(message, () => {}), on: (listener) => process.on('message', listener) },
  (error) => log.failure(error, 'WorkerFailed'),
);

function fail(error: unknown, reason = 'WorkerFailed'): void {
  worker?.halt();
  if (!failed) void coordinator.failed(log.failure(error, reason));
  failed = true;
}
process.on('uncaughtException', (error) => fail(error));

const peers = new Peers((error) => void sleep(PEER_LOSS_GRACE_MS).then(() => fail(error, 'WorkerLost')));
const network: Network = {
  join(epoch, addresses, listener) {
    const membership = `${revision.id} ${assignment.deployment} ${epoch}`;
    peers.join({ workerIndex, addresses, token, membership }, listener);
  },
  connect: () => peers.connect(),
  send: (peer, edge, delivery) => peers.send(peer, edge, delivery),
  acknowledge: (peer, edge) => peers.acknowledge(peer, edge),
};

async function load(): Promise<Worker> {
  const definition = await loadJobModule({ file: codeFile, source: await text(process.stdin) });
  if (!(definition instanceof JobDefinition))
    throw new Error('a job file must end with `export default defineJob(...)`');
  return new Worker(await definition.build(params), {
    revision,
    workerIndex,
    budget: splitMemory(workerMemory(assignment), revision.state),
    folders: workerFolders({ assignment, revision }, workerIndex),
    store: await openStore(jobStorage(revision)),
    network,
    clock: { now: Date.now },
    log,
    fail,
    ended: () => void coordinator.ended(),
    replace: (position, transaction) => coordinator.replace(position, transaction),
  });
}

setInterval(async () => {
  const slowest = await coordinator.stats(worker?.stats() ?? NOT_RUNNING);
  worker?.hear(slowest);
}, STATS_INTERVAL_MS);

try {
  worker = await load();
  const description = { ...worker.describe(), code: basename(codeFile) };
  await coordinator.hello({ pid: process.pid, address: await peers.listen(address), description });
} catch (error) {
  fail(error, 'CodeInvalid');
}
