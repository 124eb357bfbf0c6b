/** `weir run`: the operator's reconciler over processes and folders, until the job ends. */
import { rm } from 'node:fs/promises';
import type { AddressInfo } from 'node:net';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { conditionOf, type Status } from '../api/status.ts';
import { ManifestError } from '../api/stream-job.ts';
import { LocalOperator } from '../operator/local/local-operator.ts';
import { type JobName, StateDirectory } from '../operator/local/state-directory.ts';
import { EXIT, say } from './exit.ts';
import { type CompiledJob, compileJob, type JobOptions, type JobSource, readJob } from './local-job.ts';
import { serveLocally } from './local-server.ts';

export interface RunOptions extends JobOptions {
  stateDir?: string;
  watch?: boolean;
  port?: number;
}

const SUPERVISOR = fileURLToPath(new URL(`../runtime/supervisor/main${extname(import.meta.url)}`, import.meta.url));

function nameOf({ name, namespace }: JobName): JobName {
  return { name, namespace };
}

/** A bare job is named for its file, and renaming a file must not leave the folder's state behind. */
async function chooseName({ manifest, file }: JobSource, directory: StateDirectory): Promise<JobName> {
  const own = nameOf(manifest.metadata);
  const saved = await directory.readSaved();
  const known = [...(saved?.status?.lastCheckpoint ? [nameOf(saved.metadata)] : []), ...(await directory.storedJobs())];
  const [other] = known;
  if (!other || known.some((job) => isDeepStrictEqual(job, own))) return own;
  if (file.isBareJob) return other;
  say(
    `${directory.path} holds the state of ${other.namespace}/${other.name}, which ${own.namespace}/${own.name} does not share`,
  );
  return own;
}

/** The exit status, once there is no more to wait for. */
function outcomeOf(status: Status, how: { stopping: boolean; watch: boolean; failsFast: boolean }): number | undefined {
  if (how.stopping) return status.phase === 'Suspended' ? EXIT.done : undefined;
  if (how.watch) return undefined;
  if (status.phase === 'Finished' || status.phase === 'Suspended') return EXIT.done;
  const repeats = how.failsFast && (status.problem?.occurrences ?? 0) >= 2;
  return status.phase === 'Failed' || repeats ? EXIT.failed : undefined;
}

async function supervise(operator: LocalOperator, how: { watch: boolean; failsFast: boolean }): Promise<number> {
  let stopping = false;
  // A signal may come twice, from the terminal and from bin/weir.js, so a second one cannot mean "at once".
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.on(signal, () => {
      if (!stopping) say('Stopping with a savepoint');
      stopping = true;
      operator.suspend();
    });
  }
  for (;;) {
    const status = await operator.nextPass();
    const outcome = outcomeOf(status, { ...how, stopping });
    if (outcome === EXIT.failed) {
      const cause = status.phase === 'Failed' ? conditionOf(status, 'Ready')! : status.problem!;
      await operator.giveUp(cause);
      say(`The job failed${status.phase === 'Failed' ? '' : ' twice with no progress'}: ${cause.message}`);
    }
    if (outcome !== undefined) return outcome;
  }
}

export async function run(file: string, options: RunOptions): Promise<number> {
  const source = await readJob(file, options);
  const directory = new StateDirectory(options.stateDir ?? join('.weir', source.manifest.metadata.name));
  const placement = { ...(await chooseName(source, directory)), storageUrl: directory.storageUrl };
  const job = await compileJob(source, placement);
  await directory.lock();
  await rm(directory.deployments, { recursive: true, force: true });
  if (source.setsStorageAside) say(`spec.storage is set aside: checkpoints go to ${job.release.revision.storage.url}`);

  const saved = await directory.readSaved();
  const earlier =
    saved?.status?.storageUrl === job.release.revision.storage.url &&
    isDeepStrictEqual(nameOf(saved.metadata), nameOf(placement));
  const settings = { directory, supervisor: SUPERVISOR, onEvent: ({ message }: { message: string }) => say(message) };
  const operator = new LocalOperator(settings, job, earlier ? saved.status : undefined);
  const server = await serveLocally(options.port, () => operator.client);
  say(`Metrics at http://127.0.0.1:${(server.address() as AddressInfo).port}/metrics`);

  const load = async (): Promise<CompiledJob> => {
    const edited = await readJob(file, options);
    if (isDeepStrictEqual(nameOf(edited.manifest.metadata), nameOf(source.manifest.metadata)))
      return compileJob(edited, placement);
    throw new ManifestError('metadata: another name or namespace is another job, which needs its own weir run');
  };
  const watch = options.watch === true;
  const unwatch = watch
    ? (await import('./watch-job.ts')).watchJob(job.files, {
        load,
        onLoaded: (edited) => operator.apply(edited),
        onInvalid: (trouble) => operator.refuse(trouble),
      })
    : undefined;
  try {
    return await supervise(operator, { watch, failsFast: source.document.spec?.restart === undefined });
  } finally {
    server.close().closeAllConnections();
    await Promise.all([unwatch?.(), operator.close()]);
  }
}
