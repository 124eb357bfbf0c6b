/** The files of the pages, for the servers of a job, of `weir run` and of the operator. */
import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
};

let files: Promise<Record<string, string>> | undefined;

/** Run from source, there is no build to read. */
async function load(): Promise<Record<string, string>> {
  if (extname(import.meta.url) === '.ts') return (await import('./bundle.ts')).bundle();
  return JSON.parse(await readFile(new URL('./bundle.json', import.meta.url), 'utf8'));
}

/** `page` is the one to serve at the root. */
export async function assetAt(path: string, page: 'job' | 'jobs'): Promise<{ type: string; text: string } | undefined> {
  const name = path === '/' ? 'index.html' : /^\/assets\/(\w+\.(?:js|css|svg))$/.exec(path)?.[1];
  if (name === undefined) return undefined;
  files ??= load();
  const text = (await files)[name];
  if (text === undefined) return undefined;
  return { type: TYPES[extname(name)]!, text: path === '/' ? text.replace('PAGE', page) : text };
}
