/** `weir restore`. */
import { createInterface } from 'node:readline/promises';
import { say, UsageError } from './exit.ts';
import type { JobAddress } from './job-address.ts';
import { findTarget, type RepairTarget, type RepairView, submit, waitingIn } from './repair-target.ts';
import { textTable } from './text-table.ts';

const SPLITS_SHOWN = 20;

interface RestoreOptions extends JobAddress {
  checkpoint?: number;
  savepoint?: string;
  cancel?: boolean;
  yes?: boolean;
  json?: boolean;
}

export async function restore(name: string | undefined, options: RestoreOptions): Promise<void> {
  const { checkpoint, savepoint, cancel } = options;
  if ([checkpoint, savepoint, cancel].filter((choice) => choice !== undefined).length > 1)
    throw new UsageError('Give only one of --checkpoint, --savepoint and --cancel');
  const target = await findTarget(name, options);
  const view = await target.view();
  const print = (result: unknown, text: string): void =>
    console.log(options.json ? JSON.stringify(result, null, 2) : text);
  if (cancel) {
    const cancelled = waitingIn(view);
    if (cancelled.length > 0) await target.save([]);
    return print({ cancelled }, `Took back ${cancelled.length} waiting repair${cancelled.length === 1 ? '' : 's'}`);
  }
  const points = pointsOf(view);
  if (checkpoint === undefined && savepoint === undefined) {
    const rows = points.map(({ id = '-', time, path }) => [id, time, path]);
    return print(points, textTable([['CHECKPOINT', 'TIME', 'PATH'], ...rows]));
  }
  const point = points.find(({ id, path }) => (savepoint === undefined ? id === checkpoint : path === savepoint));
  const path = savepoint ?? point?.path;
  if (path === undefined) {
    const ids = points.flatMap(({ id }) => id ?? []).join(', ') || 'none';
    throw new UsageError(
      `Checkpoint ${checkpoint} is not retained. These are: ${ids}. spec.checkpoint.retained keeps more`,
    );
  }
  const confirmed = await confirm(target, view, { path, time: point?.time }, options.yes === true);
  print(await submit(target, { restore: confirmed }), `The job goes back to ${confirmed}`);
}

/** All that the job is known to be able to go back to, oldest first. */
function pointsOf({ job, status }: RepairView): { id?: number; time: string; path: string }[] {
  const { savepoints, lastSavepoint } = job?.status ?? {};
  const retained = status?.retained ?? [];
  const saved = [...(savepoints?.kept ?? []), ...(lastSavepoint ? [lastSavepoint] : [])];
  const all = [...saved.map(({ time, path }) => ({ time, path })), ...retained];
  return [...new Map(all.map((point) => [point.path, point])).values()].sort((a, b) => a.time.localeCompare(b.time));
}

/** Says what will repeat, and gives the path as the job is to get it. */
async function confirm(
  target: RepairTarget,
  { status }: RepairView,
  point: { path: string; time?: string },
  hasConsent: boolean,
): Promise<string> {
  const { path, time, rereads } = (await target.preview?.(point.path)) ?? { ...point, rereads: [] };
  const newest = status?.retained.at(-1);
  const lines = [
    `This takes the job back to ${path}${time ? `, taken at ${time}` : ''}.`,
    ...(newest ? [`Its newest checkpoint is ${newest.id}, taken at ${newest.time}.`] : []),
    'The state built since is given up. All input since is read again, and its output will repeat:',
    'what the sinks have already committed stays where it is.',
    ...rereads.slice(0, SPLITS_SHOWN).map((line) => `  ${line}`),
    ...(rereads.length > SPLITS_SHOWN ? [`  and ${rereads.length - SPLITS_SHOWN} more`] : []),
  ];
  say(lines.join('\n'));
  if (hasConsent) return path;
  if (!process.stdin.isTTY) throw new UsageError('Nothing was changed. To go ahead, add --yes');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question('Go back? [y/N] ').finally(() => terminal.close());
  if (!/^y(es)?$/i.test(answer.trim())) throw new UsageError('Nothing was changed');
  return path;
}
