import { randomUUID } from 'node:crypto';
import { type ObjectStore, StorageError } from './object-store.ts';

/** No probe takes this long, so an older one was left by a process that died. */
const ABANDONED_AFTER_MS = 60 * 60_000;

/** Rejects a store that lets a second `create` overwrite the first: on it, two instances could both own a job. */
export async function verifyCreateIfAbsent(store: ObjectStore): Promise<void> {
  const key = `probes/${Date.now()}-${randomUUID()}`;
  const first = await store.create(key, Buffer.from('first'));
  const second = await store.create(key, Buffer.from('second'));
  const abandoned = (await store.list('probes/'))
    .map((probe) => probe.key)
    .filter((other) => Date.now() - Number.parseInt(other.slice('probes/'.length), 10) > ABANDONED_AFTER_MS);
  await store.delete([key, ...abandoned]);
  if (!first || second) {
    throw new StorageError(
      `${store.url} does not honour conditional writes (If-None-Match: *), which Weir needs to keep two instances ` +
        'of a job apart: use a store, or a version of it, that does',
    );
  }
}
