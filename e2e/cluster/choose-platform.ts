import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { hasKind, kind } from './kind.ts';
import { namespaces } from './namespaces.ts';
import type { Platform } from './platform.ts';

/** The cluster of this name, whether or not it is up. */
export async function choosePlatform(name: string): Promise<Platform> {
  const folder = join(tmpdir(), name);
  return (await hasKind()) ? kind(name, folder) : namespaces(folder);
}
