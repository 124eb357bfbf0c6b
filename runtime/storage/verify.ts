import { randomUUID } from 'node:crypto';
import { type ObjectStore, StorageError } from './object-store.ts';

export const PROBES = 'probes/';
/** The running job clears away the probes of dead standbys, and may happen to take a live one between its two writes. */
const ATTEMPTS = 3;

async function probe(store: ObjectStore): Promise<boolean> {
  const key = PROBES + randomUUID();
  const first = await store.create(key, Buffer.from('first'));
  const second = await store.create(key, Buffer.from('second'));
  await store.delete([key]);
  return first && !second;
}

/** Rejects a store that lets a second `create` overwrite the first: on it, two instances could both own a job. */
export async function verifyCreateIfAbsent(store: ObjectStore): Promise<void> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) if (await probe(store)) return;
  throw new StorageError(
    `${store.url} does not honour conditional writes (If-None-Match: *), which Weir needs to keep two instances ` +
      'of a job apart: use a store, or a version of it, that does',
  );
}
