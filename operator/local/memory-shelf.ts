import type { Release } from '../../api/release.ts';
import type { ReleaseShelf } from '../lifecycle/platform.ts';

/** Lasts as long as one `weir run`, as its deployments do. */
export class MemoryShelf implements ReleaseShelf {
  #releases = new Map<string, Release>();

  async put(deployment: string, release: Release, spared: string[]): Promise<void> {
    this.#releases = new Map([...this.#releases].filter(([id]) => spared.includes(id))).set(deployment, release);
  }

  async get(deployment: string): Promise<Release | undefined> {
    return this.#releases.get(deployment);
  }
}
