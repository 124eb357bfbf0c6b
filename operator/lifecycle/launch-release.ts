/** Finds what a deployment is to run: the spec's release, or a copy of an earlier deployment's. */
import { digest, type Release } from '../../api/release.ts';
import type { AttemptRecord, Status } from '../../api/status.ts';
import type { ReleaseShelf } from './platform.ts';
import { isNew } from './refusal.ts';

/** Equal for specs that would make the same launch. */
export function requestOf({ revision, policy: { upgrade, restartNonce } }: Release): string {
  return digest(
    [revision.id, revision.fromSavepoint, upgrade.mode, upgrade.dropState, upgrade.reset, restartNonce],
    16,
  );
}

/** Whether the attempt is asked, for the first time, to start without state. */
export function startsEmpty({ resetId, applies }: AttemptRecord, { applied }: Status): boolean {
  return resetId?.startsWith('stateless:') || isNew(applies?.reset, applied?.reset);
}

function tailor(release: Release, attempt: AttemptRecord, status: Status): Release {
  const { purpose, parallelism, resetId } = attempt;
  const rewinds = startsEmpty(attempt, status) || isNew(attempt.fromSavepoint, status.deployment?.fromSavepoint);
  const needsState = (status.lastCheckpoint !== undefined && !rewinds) || undefined;
  const revision = { ...release.revision, parallelism };
  if (purpose === 'Apply') return { ...release, revision, consent: { ...release.consent, reset: resetId, needsState } };
  // Consent was given for one change, and the operator's own launches are not that change.
  const consent = { dropState: [], rollback: purpose === 'Rollback' || undefined, keepsCode: purpose !== 'Rollback' };
  return { ...release, revision: { ...revision, fromSavepoint: undefined }, consent: { ...consent, needsState } };
}

/** Undefined if the copy is gone and the spec has moved on. */
export async function releaseFor(
  id: string,
  status: Status,
  desired: Release | undefined,
  shelf: ReleaseShelf,
): Promise<Release | undefined> {
  const { attempt, deployment, lastGood } = status;
  const own = await shelf.get(id);
  if (own) return own;
  const record = attempt?.id === id ? attempt : deployment!;
  const current = desired?.revision.id === record.revision ? desired : undefined;
  if (record !== attempt)
    return current && { ...current, revision: { ...current.revision, parallelism: record.parallelism } };
  const source = (attempt.copyOf === undefined ? undefined : await shelf.get(attempt.copyOf)) ?? current;
  if (!source) return undefined;
  // Until its first checkpoint, a deployment's savepoint or reset may not have had its effect.
  const release =
    attempt.purpose === 'Move' && deployment?.progress !== 'Checkpointed' ? source : tailor(source, attempt, status);
  await shelf.put(
    id,
    release,
    [deployment, lastGood].flatMap((kept) => kept?.id ?? []),
  );
  return release;
}
