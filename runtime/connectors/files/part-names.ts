import { crc32 } from 'node:zlib';
import type { SinkContext } from '../../sdk/connector.ts';

function padded(value: number, digits: number): string {
  return String(value).padStart(digits, '0');
}

/** Safe in any file name. The checksum keeps apart texts that would otherwise come out the same. */
function slug(text: string): string {
  const safe = text.replace(/[^A-Za-z0-9-]/g, '_').slice(0, 40);
  return /^[A-Za-z0-9-]{1,40}$/.test(text) ? text : `${safe}_${crc32(text).toString(16)}`;
}

/** The suffix keeps it out of a search for `*.jsonl` that does not skip dot files. */
export function hiddenName(visible: string): string {
  return `.${visible}.pending`;
}

/** Names one sink's files `part-<job id>-<uid>.<epoch>-<sequence>-<worker>.jsonl`. They sort in commit order. */
export class PartNames {
  readonly #stem: string;
  readonly #context: SinkContext;
  readonly #extension: string;
  #sequence = 0;

  constructor(context: SinkContext, formatName: string) {
    this.#stem = `part-${slug(context.jobId)}-${slug(context.uid)}.`;
    this.#context = context;
    this.#extension = formatName === 'json' || formatName === 'debezium-json' ? 'jsonl' : slug(formatName);
  }

  /** What all the hidden files of this job and sink start with, and no others. */
  get hiddenPrefix(): string {
    return `.${this.#stem}`;
  }

  epochOf(hidden: string): number {
    return Number.parseInt(hidden.slice(this.hiddenPrefix.length), 10);
  }

  next(): string {
    const { epoch, workerIndex } = this.#context;
    return `${this.#stem}${padded(epoch, 8)}-${padded(this.#sequence++, 10)}-${padded(workerIndex, 3)}.${this.#extension}`;
  }
}
