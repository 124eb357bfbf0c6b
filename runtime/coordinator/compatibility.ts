import type { PodAssignment, Revision } from '../../api/revision.ts';
import type { Checkpoint, StoredTransaction } from '../checkpoint/manifest.ts';
import { incompatibility, sameState } from '../state/descriptors.ts';
import { type JobDescription, JobFailure } from '../worker/protocol.ts';

export const INCOMPATIBLE = 'StateIncompatible';

export type Consent = Pick<PodAssignment, 'dropState' | 'allowNonRestoredState' | 'rollback'>;

interface Loss {
  uid: string;
  why: string;
  /** The job has nothing by that name, as opposed to something that does not fit. */
  isOrphan: boolean;
}

/** Throws, naming every conflict, unless the job can take over the stored state and lose only what it may. */
export function checkCompatibility(
  job: { revision: Revision; description: JobDescription; consent: Consent },
  keyGroups: number,
  checkpoint: Checkpoint | undefined,
): void {
  const { revision, description, consent } = job;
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
  for (const { uid, kind } of orphanedOutput(checkpoint, description)) {
    conflicts.push(
      `the ${kind} sink "${uid}" has output still to commit: keep it in the job until one checkpoint has completed`,
    );
  }
  const isAllowed = ({ uid, isOrphan }: Loss): boolean =>
    consent.dropState.includes(uid) || (isOrphan && (consent.allowNonRestoredState || consent.rollback) === true);
  const losses = checkpoint ? lossesOf(checkpoint, description).filter((loss) => !isAllowed(loss)) : [];
  if (losses.length > 0) {
    const uids = JSON.stringify([...new Set(losses.map(({ uid }) => uid))]);
    const flag = losses.every(({ isOrphan }) => isOrphan) ? ', or pass --allow-non-restored-state to weir run' : '';
    conflicts.push(
      ...losses.map(({ why }) => why),
      `to give that state up, set spec.upgrade.dropState: ${uids}${flag}`,
    );
  }
  if (consent.rollback && checkpoint) conflicts.push(...gapsIn(checkpoint, description));
  if (conflicts.length > 0) throw new JobFailure({ reason: INCOMPATIBLE, message: [...new Set(conflicts)].join('; ') });
}

/** The transactions that are still to commit, and for which the job has no sink. */
export function orphanedOutput(checkpoint: Checkpoint | undefined, { sinks }: JobDescription): StoredTransaction[] {
  const hasSink = ({ uid, kind }: StoredTransaction): boolean =>
    sinks.some((sink) => sink.uid === uid && sink.kind === kind);
  return checkpoint?.transactions.filter((transaction) => !hasSink(transaction)) ?? [];
}

/** An older version that began anew where a newer one has dropped its state would repeat or falsify output. */
function gapsIn({ sources, catalog }: Checkpoint, description: JobDescription): string[] {
  return [
    ...description.sources
      .filter(({ uid, kind }) => !sources.some((stored) => stored.uid === uid && stored.kind === kind))
      .map(({ uid }) => `the positions of the source "${uid}" have been dropped`),
    ...description.states
      .filter((state) => !catalog.states.some((stored) => sameState(state, stored)))
      .map(({ uid, name }) => `the state "${name}" of step "${uid}" has been dropped`),
  ];
}

/** The uid of a SQL step ends in a digest of its meaning, so a new one that differs only there has replaced it. */
function changeOf(uid: string, { catalog }: Checkpoint, { states }: JobDescription): string | undefined {
  const stemOf = (one: string): string | undefined => /^(.+)-[\da-f]{10}(?:-\d+)?$/.exec(one)?.[1];
  const isStored = (one: string): boolean => catalog.states.some((stored) => stored.uid === one);
  const stem = stemOf(uid);
  if (stem === undefined || states.some((state) => state.uid === uid)) return undefined;
  const heirs = new Set(states.map((state) => state.uid).filter((one) => stemOf(one) === stem && !isStored(one)));
  if (heirs.size === 0) return undefined;
  const named = [...heirs].map((heir) => `"${heir}"`).join(' or ');
  return `step "${uid}" has changed its meaning and is now ${named}, which its stored state does not fit (compare weir explain of both versions)`;
}

function lossesOf(checkpoint: Checkpoint, description: JobDescription): Loss[] {
  const losses: Loss[] = [];
  const orphan = (uid: string, what: string): number =>
    losses.push({
      uid,
      why: changeOf(uid, checkpoint, description) ?? `the job no longer has ${what}`,
      isOrphan: true,
    });
  for (const { uid, kind } of checkpoint.sources) {
    if (description.sources.some((source) => source.uid === uid && source.kind === kind)) continue;
    orphan(uid, `the ${kind} source "${uid}", whose positions are stored`);
  }
  for (const stored of checkpoint.catalog.states) {
    const declared = description.states.find((state) => sameState(state, stored));
    if (!declared) orphan(stored.uid, `the stored state "${stored.name}" of step "${stored.uid}"`);
    const why = declared && incompatibility(stored, declared);
    if (why) losses.push({ uid: stored.uid, why, isOrphan: false });
  }
  for (const uid of checkpoint.parts.flatMap((part) => part.inFlightFor)) {
    if (!description.queued.includes(uid)) orphan(uid, `step "${uid}", which had records waiting`);
  }
  return losses;
}
