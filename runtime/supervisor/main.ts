/** The main process of a job's pod. It keeps the pod's workers running and, in pod 0, hosts the coordinator. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { PodListening, PodWorkers } from '../../api/revision.ts';
import { unappliedOptions } from '../../api/rocksdb-options.ts';
import type { JobModule } from '../code/load.ts';
import { prepareCode } from '../code/prepare.ts';
import { readPodEnvironment } from './pod-environment.ts';
import { answerProbes } from './probes.ts';
import { Reporter } from './reporting.ts';
import { keepHeapSmall } from './small-heap.ts';
import { codeFolder, removeOwnFolders } from './volume.ts';
import { WorkerKeeper } from './worker-keeper.ts';

const pod = readPodEnvironment(process.env);
const { revision, assignment, secrets } = pod;
const log = new Reporter(`pod ${assignment.podIndex}`, secrets);

/** Prepared once, so that every worker this pod ever starts runs the same code. */
let prepared: Promise<JobModule> | undefined;
function jobModule(): Promise<JobModule> {
  prepared ??= prepareCode(revision.code, revision.storage, codeFolder(pod)).catch((error: unknown) => {
    prepared = undefined;
    throw error;
  });
  return prepared;
}

const keepers = assignment.workers.map((index) => new WorkerKeeper(index, pod, log, jobModule));
process.on('exit', () => {
  for (const keeper of keepers) keeper.kill();
  removeOwnFolders(pod);
});
// Ending at once loses nothing. A pod with a parent leaves signals to it, since that first stops the job in order.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.connected || process.exit(0));
process.on('disconnect', () => process.exit(0));

const server = createServer();
if (assignment.podIndex === 0) {
  for (const notice of unappliedOptions(revision.state.rocksdb)) log.warn(notice);
  const { serveCoordinator } = await import('../coordinator/http-api.ts');
  await serveCoordinator(server, pod);
} else {
  server.on('request', answerProbes(assignment.coordinator!));
}
await once(server.listen(assignment.listen), 'listening');
const { port } = server.address() as AddressInfo;
// A parent that has already let go of this pod is no error.
process.send?.({ port } satisfies PodListening, () => {});
keepHeapSmall();
const coordinator = assignment.podIndex === 0 ? `http://127.0.0.1:${port}` : assignment.coordinator!;
const tellParent = (): void => {
  if (process.connected)
    process.send!({ workerPids: keepers.flatMap(({ pid }) => pid ?? []) } satisfies PodWorkers, () => {});
};
await Promise.all(keepers.map((keeper) => keeper.run(coordinator, tellParent)));
