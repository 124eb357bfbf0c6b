import { hash } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { glob, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import { CACHE } from './engines.ts';
import type { Scenario } from './scenario.ts';

/** Writes the scenario's events to a JSON Lines file, once for each size and version of its generator. */
export async function record(scenario: Scenario, count: number): Promise<string> {
  const path = join(CACHE, `${scenario.name}-${count}-${hash('sha1', String(scenario.events)).slice(0, 8)}.jsonl`);
  if (existsSync(path)) return path;
  const lines = Iterator.from(scenario.events(count)).map((event) => `${JSON.stringify(event)}\n`);
  await pipeline(lines, createWriteStream(`${path}.partial`, { highWaterMark: 1 << 20 }));
  await rename(`${path}.partial`, path);
  return path;
}

/** Sums up the committed lines below a folder, whatever their order and however they are split into files. */
export async function digestOutput(folder: string): Promise<string> {
  let lines = 0;
  let digest = 0;
  // A glob leaves out names that start with a dot, which both engines give to uncommitted output.
  for await (const file of glob('**/*', { cwd: folder, withFileTypes: true })) {
    if (!file.isFile()) continue;
    for await (const line of createInterface(createReadStream(join(file.parentPath, file.name)))) {
      lines++;
      digest = (digest + Number.parseInt(hash('sha1', line).slice(0, 12), 16)) % 2 ** 48;
    }
  }
  if (lines === 0) throw new Error(`Nothing was committed to ${folder}`);
  return `${lines.toLocaleString('en')} lines with the digest ${digest.toString(16)}`;
}
