/** Nexmark's queries and generator are another project's, so they are read where they lie. */
import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, globSync, mkdirSync, readFileSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { CACHE, ROOT, scratchFolder } from '../folders.ts';

const FOLDER = resolve(ROOT, '../shared/conformance/sql');
const CHUNK_LINES = 10_000;

/** The chosen queries, or all of them in order. */
export function queryNames(chosen: string[] | undefined): string[] {
  const all = globSync('nexmark-q*', { cwd: join(FOLDER, 'cases') })
    .map((name) => name.replace('nexmark-', ''))
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
  if (all.length === 0) throw new Error(`Nexmark's queries are not part of this repository, and ${FOLDER} has none`);
  const unknown = chosen?.find((name) => !all.includes(name));
  if (unknown) throw new Error(`There is no query ${unknown}. There are ${all.join(', ')}`);
  return chosen ?? all;
}

/** Without `out`, the results are discarded, as Nexmark itself does. */
export function scriptOf(query: string, input: string, out?: string): string {
  const text = readFileSync(join(FOLDER, 'cases', `nexmark-${query}`, 'job.sql'), 'utf8');
  const sink = /'connector' = 'filesystem',\s*'path' = '\$\{OUT\}',\s*'format' = '[\w-]+'/;
  return (out === undefined ? text.replace(sink, "'connector' = 'blackhole'") : text)
    .replace(/--.*/g, '')
    .replace(/\$\{(IN|OUT)\}/g, (_, name) => (name === 'IN' ? input : out!).replaceAll("'", "''"));
}

/** Deals the events out to a file for each reader, so that each file is in order of time. */
export async function recordEvents(count: number, files: number): Promise<string> {
  const path = join(CACHE, `nexmark-${count}-${files}`);
  if (existsSync(path)) return path;
  console.error(`Recording ${path}`);
  await using partial = await scratchFolder();
  const table = join(partial.path, 'nexmark.jsonl');
  mkdirSync(table);
  const chunks = Array.from({ length: files }, () => '');
  const flush = (): void => {
    for (const [file, chunk] of chunks.entries()) appendFileSync(join(table, `part-${file}.jsonl`), chunk);
    chunks.fill('');
  };
  // The generator never waits for a pipe, and loses what does not fit.
  await using all = await open(join(partial.path, 'all'), 'w+');
  const generator = [join(FOLDER, 'gen-nexmark.mjs'), String(count)];
  execFileSync(process.execPath, generator, { stdio: ['ignore', all.fd, 'inherit'] });
  let lines = 0;
  for await (const line of all.readLines({ start: 0 })) {
    chunks[lines++ % files] += `${line}\n`;
    if (lines % CHUNK_LINES === 0) flush();
  }
  if (lines !== count) throw new Error(`the generator wrote ${lines} of ${count} events`);
  flush();
  await rm(join(partial.path, 'all'));
  await rename(partial.path, path);
  return path;
}

/** Gives how many rows both folders hold once updates and deletes are applied. Throws if they differ. */
export async function sameResults(query: string, weirFolder: string, flinkFolder: string): Promise<number> {
  const { materialise, diffRows } = await import(join(FOLDER, 'compare.mjs'));
  const expected: string[] = materialise(flinkFolder);
  if (expected.length === 0) throw new Error(`${query} gave no rows to compare`);
  const { onlyA, onlyB } = diffRows(materialise(weirFolder), expected);
  if (onlyA.length + onlyB.length === 0) return expected.length;
  const excess = (engine: string, rows: string[]): string => `${rows.length} only from ${engine} ${rows[0] ?? ''}`;
  throw new Error(`${query} gave different rows: ${excess('Weir', onlyA)}; ${excess('Flink', onlyB)}`);
}
