/** `weir import`: manifests on standard output, and what is left to do both there, as comments, and on standard error. */
import { Document } from 'yaml';
import type { Imported } from '../api/flink/import-job.ts';
import { ManifestError } from '../api/stream-job.ts';
import { say } from './exit.ts';
import { readFlinkFile } from './flink-file.ts';

function remarks({ toDo, leftOut }: Imported): string[] {
  const section = (title: string, lines: string[]): string[] =>
    lines.length === 0 ? [] : [title, ...lines.map((line) => `- ${line.replaceAll(/[\p{Cc}\p{Zl}\p{Zp}]/gu, ' ')}`)];
  return [...section('To do:', toDo), ...section('Left out:', leftOut)];
}

export function toYaml(imported: Imported): string {
  // kubectl reads YAML 1.1, in which a bare `on` or `no` is not text.
  const document = new Document(imported.document, { compat: 'yaml-1.1' });
  document.commentBefore = remarks(imported)
    .map((line) => ` ${line}`)
    .join('\n');
  return document.toString({ lineWidth: 0 });
}

export async function importFile(file: string, options: { name?: string; json?: boolean }): Promise<void> {
  const { resources, skipped } = await readFlinkFile(file, options.name);
  if (resources.length === 0) throw new ManifestError([`${file}: holds nothing to import`, ...skipped].join('\n'));
  if (options.json) return console.log(JSON.stringify({ resources, skipped }, null, 2));
  for (const line of skipped) say(line);
  for (const imported of resources) {
    const { kind, metadata } = imported.document;
    say([`${kind} ${metadata.name}`, ...remarks(imported)].join('\n'));
  }
  process.stdout.write(resources.map(toYaml).join('---\n'));
}
