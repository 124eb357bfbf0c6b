/** The process of one export. It is sent its order, and answers with the outcome. */
import { once } from 'node:events';
import { messageOf } from '../../api/errors.ts';
import { type ExportOrder, exportSavepoint } from './export.ts';
import type { ExportOutcome } from './export-process.ts';

// A terminal signals the whole process group, but an export ends only with its coordinator.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));

const [order] = (await once(process, 'message')) as [ExportOrder];
const outcome: ExportOutcome = await exportSavepoint(order).catch((error: unknown) => ({ cause: messageOf(error) }));
process.send!(outcome, () => process.exit(0));
