/** These hit the volume while the job is using it. */
import {
  closeSync,
  ftruncateSync,
  globSync,
  openSync,
  readFileSync,
  readSync,
  statfsSync,
  statSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import type { Random } from '../random.ts';
import { type FaultKind, soon } from './fault.ts';

const FILES_DAMAGED = 3;

function filesOn(volume: string): string[] {
  const entries = globSync('**', { cwd: volume, withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
}

/** Flips a bit or cuts the file short. False if the file is empty or gone. */
function damage(path: string, random: Random): boolean {
  try {
    const { size } = statSync(path);
    if (size === 0) return false;
    const [file, position, byte] = [openSync(path, 'r+'), random.between(0, size), Buffer.alloc(1)];
    readSync(file, byte, 0, 1, position);
    if (random.chance(25)) ftruncateSync(file, position);
    else writeSync(file, Buffer.of(byte[0]! ^ (1 << random.between(0, 8))), 0, 1, position);
    closeSync(file);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return false;
    throw error;
  }
}

/** It counts once the job has said that it is out of space. */
const fillDisk: FaultKind = {
  name: 'full disk',
  leadsTo: 'restore',
  async strike({ world: { node }, durationMs, hit }) {
    const logged = statSync(node.logFile).size;
    const { blocks, bfree, bsize } = statfsSync(node.volume);
    // A size of nothing would mean no limit.
    await node.resizeDisk(Math.max(blocks - bfree, 1) * bsize).catch(() => {});
    if (await soon(() => /no space left/i.test(readFileSync(node.logFile).subarray(logged).toString()))) {
      hit();
      await sleep(durationMs);
    }
    await node.resizeDisk();
  },
};

const wipeVolume: FaultKind = {
  name: 'wiped volume',
  leadsTo: 'restore',
  async strike({ world: { node }, hit }) {
    if (filesOn(node.volume).length === 0) return;
    hit();
    // The job goes on writing, so a folder may not be empty when its turn comes.
    await execa({ reject: false })`find ${node.volume} -mindepth 1 -delete`;
  },
};

const damageVolume: FaultKind = {
  name: 'damaged volume',
  async strike({ world: { node }, random, hit }) {
    const files = filesOn(node.volume);
    const chosen = Array.from({ length: FILES_DAMAGED }, () => random.pick(files) ?? []).flat();
    const damaged = chosen.filter((file) => damage(file, random));
    if (damaged.length > 0) hit(damaged.join(' '));
  },
};

export const DISK_FAULTS: FaultKind[] = [fillDisk, wipeVolume, damageVolume];
