import type { Random } from '../random.ts';
import type { Edition } from '../world.ts';
import { type FaultKind, soon } from './fault.ts';

/** It counts once the operator has begun to launch it. */
function edit(name: string, change: (edition: Edition, random: Random) => Partial<Edition>): FaultKind {
  return {
    name,
    leadsTo: 'upgrade',
    async strike({ world, random, hit }) {
      const launching = (): string | undefined => world.node.status?.attempt?.revision;
      const before = [undefined, launching(), world.node.status?.deployment?.revision];
      const changed = change(world.edition, random);
      world.apply(changed);
      if (await soon(() => !before.includes(launching()))) hit(JSON.stringify(changed));
    },
  };
}

export const EDITS: FaultKind[] = [
  edit('upgrade', ({ version }, random) => ({
    version: version + 1,
    backend: random.pick(['rocksdb', 'rocksdb', 'rocksdb', 'hashmap']),
    strategy: random.pick(['changelog', 'changelog', 'incremental']),
    unalignedAfter: random.pick(['500ms', '0ms']),
    mode: random.pick(['savepoint', 'savepoint', 'last-state']),
  })),
  edit('rescale', ({ parallelism }, random) => ({
    parallelism: random.pick([1, 2, 3].filter((other) => other !== parallelism)),
  })),
];
