/** `weir run`: the operator's reconciler over processes and folders, until the job ends. */
import { statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { ManifestError } from '../api/stream-job.ts';
import { LocalOperator } from '../operator/local/local-operator.ts';
import { type JobName, StateDirectory } from '../operator/local/state-directory.ts';
import { keepHeapSmall } from '../runtime/supervisor/small-heap.ts';
import { say, UsageError } from './exit.ts';
import { sayNotices } from './flink-keys.ts';
import { type CompiledJob, compileJob, type JobOptions, type JobSource, readJob } from './local-job.ts';
import { serveLocally } from './local-server.ts';
import { RunSupervision } from './run-supervision.ts';

export interface RunOptions extends JobOptions {
  stateDir?: string;
  watch?: boolean;
  port?: number;
  allowNonRestoredState?: boolean;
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

export async function run(file: string, options: RunOptions): Promise<number> {
  const source = await readJob(file, options);
  sayNotices(source.notices);
  const directory = new StateDirectory(options.stateDir ?? join('.weir', source.manifest.metadata.name));
  if (statSync(directory.path, { throwIfNoEntry: false })?.isFile())
    throw new UsageError(`--state-dir: ${directory.path} is a file`);
  const placement = { ...(await chooseName(source, directory)), storageUrl: directory.storageUrl };
  const job = await compileJob(source, placement);
  await directory.lock();
  await rm(directory.deployments, { recursive: true, force: true });
  if (source.setsStorageAside) say(`spec.storage is set aside: checkpoints go to ${job.release.revision.storage.url}`);

  const saved = await directory.readSaved();
  const earlier =
    saved?.status?.storageUrl === job.release.revision.storage.url &&
    isDeepStrictEqual(nameOf(saved.metadata), nameOf(placement));
  const watch = options.watch === true;
  const supervision = new RunSupervision({ watch, failsFast: source.document.spec?.restart === undefined });
  const { allowNonRestoredState } = options;
  const operator = new LocalOperator(
    { directory, supervisor: SUPERVISOR, allowNonRestoredState, onEvent: (event) => supervision.show(event) },
    job,
    earlier ? saved.status : undefined,
  );
  const stop = (drain: boolean): void => supervision.stop(operator, drain);
  const { server, url, token } = await serveLocally(options.port, {
    client: () => operator.client,
    stop,
    retry: () => operator.retry(),
    job: () => directory.readSaved(),
  });
  await directory.announce({ url, token });
  say(`Dashboard at ${url}, metrics at ${url}/metrics`);
  say(`The token for changes through REST is in ${directory.tokenFile}`);

  const load = async (): Promise<CompiledJob> => {
    const edited = await readJob(file, options);
    if (!isDeepStrictEqual(edited.notices, source.notices)) sayNotices(edited.notices);
    if (isDeepStrictEqual(nameOf(edited.manifest.metadata), nameOf(source.manifest.metadata)))
      return compileJob(edited, placement);
    throw new ManifestError('metadata: another name or namespace is another job, which needs its own weir run');
  };
  const unwatch = watch
    ? (await import('./watch-job.ts')).watchJob(job.files, {
        load,
        onLoaded: (edited) => operator.apply(edited),
        onInvalid: (trouble) => operator.refuse(trouble),
      })
    : undefined;
  // A signal may come twice, from the terminal and from bin/weir.js, so a second one cannot mean "at once".
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stop(false));
  keepHeapSmall();
  try {
    return await supervision.untilEnd(operator);
  } finally {
    server.close().closeAllConnections();
    await Promise.all([unwatch?.(), operator.close()]);
    await rm(directory.deployments, { recursive: true, force: true });
  }
}
