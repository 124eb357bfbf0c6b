import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { LedgerWatch } from './ledger-watch.ts';
import { Node, SERVICES_HOST } from './nodes.ts';
import { BALLAST_EVERY } from './orders.ts';
import type { Site } from './site.ts';
import { StorageProxy } from './storage-proxy.ts';

/** What upgrades and rescales change. */
export interface Edition {
  version: number;
  parallelism: number;
  backend: string;
  strategy: string;
  unalignedAfter: string;
  mode: string;
}

/** The job and all around it that a fault can hit. */
export class World {
  readonly site: Site;
  readonly proxy: StorageProxy;
  readonly ledger: LedgerWatch;
  /** The one that is meant to run the job. */
  node: Node;
  spare: Node;
  edition: Edition = {
    version: 1,
    parallelism: 2,
    backend: 'rocksdb',
    strategy: 'changelog',
    unalignedAfter: '500ms',
    mode: 'savepoint',
  };

  static async make(site: Site): Promise<World> {
    const proxy = new StorageProxy(site.minio.endpoint);
    const endpoint = await proxy.listen(SERVICES_HOST);
    return new World(site, proxy, await Node.make(site, endpoint, 1), await Node.make(site, endpoint, 2));
  }

  private constructor(site: Site, proxy: StorageProxy, node: Node, spare: Node) {
    this.site = site;
    this.proxy = proxy;
    this.ledger = new LedgerWatch(proxy);
    this.node = node;
    this.spare = spare;
    proxy.on('record', ({ event, job }) => this.note(`  ledger: ${event} in epoch ${job.epoch}`));
  }

  get isUpgrading(): boolean {
    const { operators, status } = this.node;
    return operators.length > 0 && status?.phase === 'Upgrading';
  }

  apply(change: Partial<Edition> = {}): void {
    const { version, parallelism, backend, strategy, unalignedAfter, mode } = Object.assign(this.edition, change);
    const spec = {
      parallelism,
      checkpoint: { interval: '500ms', timeout: '10s', strategy, unalignedAfter },
      restart: { strategy: 'fixed-delay', attempts: 1_000_000, delay: '200ms' },
      state: { backend },
      upgrade: { mode },
    };
    this.node.apply(spec, { version: String(version), ballastEvery: BALLAST_EVERY });
  }

  note(line: string): void {
    appendFileSync(join(this.site.folder, 'faults.log'), `${new Date().toISOString()} ${line}\n`);
  }
}
