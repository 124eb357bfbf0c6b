/** Flink's keys under `weir run`: first those of the manifest, then those of `-D`, which override it. */

import { misspeltField } from '../api/field-suggestion.ts';
import { isMapped, suggestionFor } from '../api/flink/keys.ts';
import { type Notice, noticeLines } from '../api/flink/notices.ts';
import { schemaOf } from '../api/flink/spec-fields.ts';
import { translate } from '../api/flink/translate.ts';
import { type Translated, translateManifest } from '../api/stream-job.ts';
import { say, UsageError } from './exit.ts';
import type { Assignment } from './overrides.ts';
import type { Document } from './yaml-file.ts';

const IN_MANIFEST = 'spec.flinkConfiguration.';
/** A laptop must never take over a production job by way of a checkpoint directory. */
const ASIDE = 'weir run sets it aside, as it does spec.storage. Only --storage moves the checkpoints';
const URL_ASIDE = { 'storage.url': ASIDE };
const STORAGE_ASIDE = { ...URL_ASIDE, 'storage.endpoint': ASIDE, 'storage.region': ASIDE };

export interface FlinkKeysApplied extends Translated<Document> {
  /** The `-D` options that name a path in the manifest. They are still to be applied. */
  paths: Assignment[];
}

function isPath([key]: Assignment): boolean {
  if (/^(spec|metadata)\../.test(key)) return !key.startsWith(IN_MANIFEST);
  if (isMapped(key)) return false;
  if (schemaOf(key)) throw new UsageError(`-D ${key}: the path of that field is spec.${key}`);
  const meant = suggestionFor(key) ? undefined : misspeltField(key);
  if (meant) throw new UsageError(`-D ${key}: unknown field. Did you mean spec.${meant}?`);
  return false;
}

export function applyFlinkKeys(
  written: Document,
  options: { define?: Assignment[]; storage?: string },
): FlinkKeysApplied {
  const { define = [], storage } = options;
  const own = translateManifest(written, STORAGE_ASIDE);
  const paths = define.filter(isPath);
  const keys = define.filter((assignment) => !paths.includes(assignment));
  const configuration = new Map(keys.map(([key, text]) => [key.replace(IN_MANIFEST, '').trim(), text.trim()]));
  const withheld = storage ? URL_ASIDE : STORAGE_ASIDE;
  const { spec, origins, notices, problems } = translate(own.document.spec ?? {}, configuration, {
    winner: 'key',
    withheld,
  });
  const fields = paths.map(([path]) => path.replace(/^spec\./, ''));
  for (const field of fields) {
    if (origins.has(field))
      problems.push(`${origins.get(field)}: conflicts with -D spec.${field}: give only one of them`);
  }
  if (problems.length > 0) throw new UsageError(problems.map((line) => `-D ${line}`).join('\n'));

  const stands = (field = ''): boolean => !origins.has(field) && !fields.includes(field);
  return {
    document: { ...own.document, spec },
    origins: new Map([...[...own.origins].filter(([field]) => stands(field)), ...origins]),
    notices: [...own.notices.filter(({ field }) => stands(field)), ...notices],
    paths,
  };
}

export function sayNotices(notices: Notice[]): void {
  for (const { message } of noticeLines(notices)) say(message);
}
