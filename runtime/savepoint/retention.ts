/** Deletes a job's expired scheduled savepoints. It goes by what the storage holds, so a lost record leaks nothing. */
import type { RetentionReport, RetentionRequest } from '../../api/job-control.ts';
import { SCHEDULED_FOLDER, timeOfScheduled } from '../../api/savepoint.ts';
import type { ObjectStore } from '../storage/object-store.ts';
import type { Reporter } from '../supervisor/reporting.ts';
import { locationOf } from './location.ts';
import { MANIFEST_KEY } from './savepoint.ts';

/** Gives the complete ones that are left, oldest first, apart from the spared one. The newest always is. */
export async function applyRetention(
  store: ObjectStore,
  { count, before = '', spare }: Omit<RetentionRequest, 'requestId'>,
): Promise<NonNullable<RetentionReport['kept']>> {
  const keys = (await store.list(SCHEDULED_FOLDER)).map(({ key }) => key);
  const found = [...Map.groupBy(keys, (key) => key.slice(SCHEDULED_FOLDER.length).split('/', 1)[0]!)].flatMap(
    ([name, files]) => {
      const time = timeOfScheduled(name);
      const path = `${store.url}/${SCHEDULED_FOLDER}${name}`;
      const isSpared = spare !== undefined && locationOf(spare) === locationOf(path);
      return time && !isSpared ? [{ path, time, files, manifest: `${SCHEDULED_FOLDER}${name}/${MANIFEST_KEY}` }] : [];
    },
  );
  const complete = found.filter(({ files, manifest }) => files.includes(manifest));
  const newest = complete.at(-1);
  const kept = complete.slice(-count).filter((savepoint) => savepoint === newest || savepoint.time >= before);
  // An incomplete one after the newest may still be being written.
  for (const { files, manifest } of found.filter((one) => newest && one.time < newest.time && !kept.includes(one))) {
    // Half a savepoint must not pass for a whole one.
    await store.delete([manifest]);
    await store.delete(files);
  }
  return kept.map(({ path, time }) => ({ path, time }));
}

/** Serves the requests in the background, one after another, and remembers what became of the latest. */
export class Retention {
  report: RetentionReport | undefined;
  private readonly store: ObjectStore;
  private readonly log: Reporter;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(store: ObjectStore, log: Reporter) {
    this.store = store;
    this.log = log;
  }

  submit(request: RetentionRequest): void {
    if (this.report?.requestId === request.requestId) return;
    const report: RetentionReport = { requestId: request.requestId };
    this.report = report;
    this.queue = this.queue
      .then(() => applyRetention(this.store, request))
      .then(
        (kept) => Object.assign(report, { kept }),
        (error: unknown) => Object.assign(report, { cause: this.log.failure(error, '').message }),
      );
  }
}
