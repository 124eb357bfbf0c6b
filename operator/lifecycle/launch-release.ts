/** Finds what a deployment is to run: the spec's release, or a copy of an earlier deployment's. */
import { digest, type Release } from '../../api/release.ts';
import type { AttemptRecord, Status } from '../../api/status.ts';
import type { ReleaseShelf } from './platform.ts';

/** Equal for specs that would make the same launch. */
export function requestOf({ revision, policy: { upgrade, restartNonce } }: Release): string {
  return digest(
    [revision.id, revision.fromSavepoint, upgrade.mode, upgrade.dropState, upgrade.reset, restartNonce],
    16,
  );
}

function tailor(release: Release, { purpose, parallelism, resetId }: AttemptRecord): Release {
  const revision = { ...release.revision, parallelism };
  if (purpose === 'Apply') return { ...release, revision, consent: { ...release.consent, reset: resetId } };
  // Consent was given for one change, and the operator's own launches are not that change.
  const consent = { dropState: [], rollback: purpose === 'Rollback' || undefined, keepsCode: purpose !== 'Rollback' };
  return { ...release, revision: { ...revision, fromSavepoint: undefined }, consent };
}

/** Undefined if the copy is gone and the spec has moved on. */
export async function releaseFor(
  id: string,
  { attempt, deployment, lastGood }: Status,
  desired: Release | undefined,
  shelf: ReleaseShelf,
): Promise<Release | undefined> {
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
    attempt.purpose === 'Move' && deployment?.progress !== 'Checkpointed' ? source : tailor(source, attempt);
  await shelf.put(
    id,
    release,
    [deployment, lastGood].flatMap((kept) => kept?.id ?? []),
  );
  return release;
}
