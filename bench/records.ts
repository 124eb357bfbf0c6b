import { hash } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, createReadStream, existsSync, globSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { crc32 } from 'node:zlib';
import { CACHE, scratchFolder } from './folders.ts';
import type { Input } from './scenario.ts';

const CHUNK_CHARACTERS = 1 << 20;

/**
 * Gives a folder of JSON Lines files, written once for each size and version of the generator. A key's events are all
 * in one file, as in a partition of a topic, so their order is the same at any parallelism.
 */
export async function record(input: Input, count: number, files: number): Promise<string> {
  const path = join(CACHE, `${input.name}-${count}-${files}-${hash('sha1', String(input.events)).slice(0, 8)}`);
  if (existsSync(path)) return path;
  console.error(`Recording ${path}`);
  await using partial = await scratchFolder();
  const chunks = Array.from({ length: files }, () => '');
  const flush = (file: number): void => {
    appendFileSync(join(partial.path, `part-${file}.jsonl`), chunks[file]!);
    chunks[file] = '';
  };
  for (const event of input.events(count)) {
    const file = crc32(event.key) % files;
    chunks[file] += `${JSON.stringify(event)}\n`;
    if (chunks[file]!.length > CHUNK_CHARACTERS) flush(file);
  }
  for (const file of chunks.keys()) flush(file);
  await rename(partial.path, path);
  return path;
}

/** A glob leaves out names that start with a dot, which both engines give to uncommitted output. */
export function committedFiles(folder: string): string[] {
  const entries = globSync('**/*', { cwd: folder, withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map((file) => join(file.parentPath, file.name));
}

/** Sums up lines, whatever their order. */
export class Digest {
  lines = 0;
  #sum = 0;

  add(line: string | Buffer): void {
    this.lines++;
    this.#sum = (this.#sum + crc32(line)) % 2 ** 48;
  }

  toString(): string {
    return `${this.lines.toLocaleString('en')} lines with the digest ${this.#sum.toString(16)}`;
  }
}

export async function digestOutput(folder: string): Promise<string> {
  const digest = new Digest();
  for (const file of committedFiles(folder)) {
    const lines = createInterface(createReadStream(file)).on('line', (line) => digest.add(line));
    await once(lines, 'close');
  }
  if (digest.lines === 0) throw new Error(`Nothing was committed to ${folder}`);
  return String(digest);
}
