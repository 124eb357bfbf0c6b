/** Loads a worker, and tells the coordinator why if that fails before the worker can report for itself. */
import { messageOf } from '../../api/errors.ts';
import type { WorkerLost } from '../worker/protocol.ts';

await import('../worker/main.ts').catch((error: unknown) => {
  const message = `worker ${process.argv[2]} could not load: ${messageOf(error)}`;
  process.send!({ lost: { reason: 'WorkerFailed', message } } satisfies WorkerLost, () => process.exit(1));
});
