import type { Revision } from '../../api/revision.ts';
import type { Checkpoint } from '../checkpoint/manifest.ts';
import { incompatibility, sameState } from '../state/descriptors.ts';
import { type JobDescription, JobFailure } from '../worker/protocol.ts';

export const INCOMPATIBLE = 'StateIncompatible';

/** Throws, naming every conflict, unless the job can take over the stored state and lose only what it may. */
export function checkCompatibility(
  job: { revision: Revision; description: JobDescription; mayDrop(uid: string): boolean },
  keyGroups: number,
  checkpoint: Checkpoint | undefined,
): void {
  const { revision, description, mayDrop } = job;
  const conflicts: string[] = [];
  if (revision.maxParallelism !== undefined && revision.maxParallelism !== keyGroups) {
    conflicts.push(
      `spec.maxParallelism is ${revision.maxParallelism}, but the state was made with ${keyGroups} and it cannot change`,
    );
  } else if (revision.parallelism > keyGroups) {
    conflicts.push(
      `spec.parallelism is ${revision.parallelism}, above the maxParallelism of ${keyGroups} that the state was made with`,
    );
  }
  for (const { uid, kind } of checkpoint?.transactions ?? []) {
    if (description.sinks.some((sink) => sink.uid === uid && sink.kind === kind)) continue;
    conflicts.push(
      `the ${kind} sink "${uid}" has output still to commit: keep it in the job until one checkpoint has completed`,
    );
  }
  const losses = checkpoint ? lossesOf(checkpoint, description).filter(({ uid }) => !mayDrop(uid)) : [];
  if (losses.length > 0) {
    const uids = JSON.stringify([...new Set(losses.map(({ uid }) => uid))]);
    conflicts.push(...losses.map(({ why }) => why), `to give that state up, set spec.upgrade.dropState: ${uids}`);
  }
  if (conflicts.length > 0) throw new JobFailure({ reason: INCOMPATIBLE, message: [...new Set(conflicts)].join('; ') });
}

function lossesOf(checkpoint: Checkpoint, description: JobDescription): { uid: string; why: string }[] {
  const losses: { uid: string; why: string | undefined }[] = [];
  for (const { uid, kind } of checkpoint.sources) {
    if (description.sources.some((source) => source.uid === uid && source.kind === kind)) continue;
    losses.push({ uid, why: `the job no longer has the ${kind} source "${uid}", whose positions are stored` });
  }
  for (const stored of checkpoint.catalog.states) {
    const declared = description.states.find((state) => sameState(state, stored));
    const missing = `the job no longer has the stored state "${stored.name}" of step "${stored.uid}"`;
    losses.push({ uid: stored.uid, why: declared ? incompatibility(stored, declared) : missing });
  }
  for (const uid of checkpoint.parts.flatMap((part) => part.inFlightFor)) {
    if (!description.queued.includes(uid))
      losses.push({ uid, why: `the job no longer has step "${uid}", which had records waiting` });
  }
  return losses.filter((loss): loss is { uid: string; why: string } => loss.why !== undefined);
}
