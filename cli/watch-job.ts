/** `weir run --watch`: reads the job again whenever one of its files is saved. */
import { watch } from 'chokidar';
import { messageOf } from '../api/errors.ts';
import type { Trouble } from '../operator/lifecycle/model.ts';
import { say } from './exit.ts';
import type { CompiledJob } from './local-job.ts';

/** Editors save in several steps, and several files at a time. */
const SETTLE_MS = 100;
/** A job that does not compile has no known imports, so its cure may be in a file that is not watched. */
const RETRY_MS = 1000;

export interface JobWatcher {
  load(): Promise<CompiledJob>;
  onLoaded(job: CompiledJob): void;
  onInvalid(trouble: Trouble): void;
}

/** Gives the function that ends the watch. */
export function watchJob(files: string[], watcher: JobWatcher): () => Promise<void> {
  const watched = watch(files, { ignoreInitial: true });
  let timer: NodeJS.Timeout | undefined;
  let reloads = Promise.resolve();
  let lastFailure: string | undefined;

  const reload = async (): Promise<void> => {
    try {
      const job = await watcher.load();
      lastFailure = undefined;
      if (!watched.closed) watched.add(job.files);
      watcher.onLoaded(job);
    } catch (error) {
      const message = messageOf(error);
      const reason = (error as Error).name === 'CodeError' ? 'CodeInvalid' : 'SpecInvalid';
      if (message !== lastFailure) watcher.onInvalid({ reason, message, fatal: true });
      lastFailure = message;
      reloadIn(RETRY_MS);
    }
  };
  const reloadIn = (delayMs: number): void => {
    clearTimeout(timer);
    if (watched.closed) return;
    timer = setTimeout(() => {
      reloads = reloads.then(reload);
    }, delayMs);
  };

  watched.on('all', () => reloadIn(SETTLE_MS));
  // A file may have been saved between the first reading and now.
  watched.once('ready', () => reloadIn(0));
  watched.on('error', (error) => say(`cannot watch the job's files: ${messageOf(error)}`));
  return () => {
    clearTimeout(timer);
    return watched.close();
  };
}
