/** Reads files of YAML documents as kubectl does, within limits. */
import { readFile, stat } from 'node:fs/promises';
import type { ScalarTag } from 'yaml';
import { messageOf } from '../api/errors.ts';
import type { ConfigMapContent } from '../api/release.ts';
import { ManifestError } from '../api/stream-job.ts';
import { textOf } from '../runtime/formats/text.ts';
import { say, UsageError } from './exit.ts';

/** One YAML document, not yet checked. */
export interface Document extends ConfigMapContent {
  apiVersion?: string;
  kind?: string;
  metadata?: { name?: string; namespace?: string; annotations?: Record<string, string> };
  spec?: Record<string, unknown>;
  stringData?: Record<string, string>;
  items?: Document[];
}

/** Kubernetes stores objects of up to 1.5 MiB, and a file may hold several. */
const MOST_MIB = 8;
const MOST_ALIASES = 1000;
const DEEPEST = 100;
const TOO_DEEP = `it contains itself or is nested over ${DEEPEST} levels deep`;
const NO_BREAK_SPACE = '\u00A0';

/** kubectl reads YAML 1.1, in which a file mode such as 0400 is octal. */
const OCTAL: ScalarTag = {
  tag: 'tag:yaml.org,2002:int',
  default: true,
  test: /^0[0-7]+$/,
  resolve: (text) => Number.parseInt(text, 8),
};

export function cannotRead(file: string): (error: unknown) => never {
  return (error) => {
    throw new UsageError(`cannot read ${file}: ${messageOf(error)}`);
  };
}

export async function readYamlText(file: string): Promise<string> {
  const { size } = await stat(file).catch(cannotRead(file));
  if (size > MOST_MIB * 2 ** 20) throw new UsageError(`${file} is larger than the limit of ${MOST_MIB} MiB for YAML`);
  return readFile(file)
    .then((bytes) => textOf(bytes, 'it'))
    .catch(cannotRead(file));
}

function checkDepth(value: unknown, depth: number): void {
  if (typeof value !== 'object' || value === null) return;
  if (depth > DEEPEST) throw new RangeError(TOO_DEEP);
  for (const child of Object.values(value)) checkDepth(child, depth + 1);
}

/** Booleans and numbers in YAML 1.1, which is what kubectl reads. */
const TEXT_ONLY_HERE = /^(?:y|n|yes|no|on|off|[-+]?\d+_[\d_]*(?:\.[\d_]*)?)$/i;

/** A `List`, which is what `kubectl get -o yaml` gives for several objects, stands for its items. */
export async function parseDocuments(file: string, text: string, uniqueKeys = true): Promise<Document[]> {
  const { isPair, isScalar, LineCounter, parseAllDocuments, visit } = await import('yaml');
  const lineCounter = new LineCounter();
  const at = (offset: number): string => `${file}:${Object.values(lineCounter.linePos(offset)).join(':')}`;
  const documents = parseAllDocuments(text.replaceAll(/\r\n?/g, '\n'), {
    customTags: (tags) => [OCTAL, ...tags],
    lineCounter,
    merge: true,
    // A pretty error would quote the line, which may be one of a Secret.
    prettyErrors: false,
    uniqueKeys,
  });
  const values = documents.map((document) => {
    try {
      visit(document, {
        Pair(_, { key, value }, ancestors) {
          if (isScalar(key) && key.type === 'PLAIN' && key.source!.includes(NO_BREAK_SPACE))
            throw new ManifestError(`${at(key.range![0])}: a no-break space stands where YAML needs a plain one`);
          const isParam =
            ancestors
              .filter(isPair)
              .map(({ key }) => String(key))
              .slice(-2)
              .join('.') === 'job.params';
          if (isParam && isScalar(value) && typeof value.value === 'number' && String(value.value) !== value.source) {
            say(`${at(value.range![0])}: kubectl would read ${value.source} as ${value.value}: put it in quotes`);
            value.value = value.source;
          }
          if (isParam && isScalar(value) && value.type === 'PLAIN' && TEXT_ONLY_HERE.test(value.source!))
            say(`${at(value.range![0])}: kubectl would not read ${value.source} as text: put it in quotes`);
        },
      });
      const [error] = document.errors;
      if (error?.code === 'RESOURCE_EXHAUSTION') throw new RangeError(TOO_DEEP);
      if (error) throw new ManifestError(`${at(error.pos[0])}: ${error.message}`);
      const value = document.toJS({ maxAliasCount: MOST_ALIASES + 1 });
      checkDepth(value, 1);
      return value;
    } catch (error) {
      if (error instanceof ManifestError) throw error;
      const isAliases = messageOf(error).startsWith('Excessive alias count');
      throw new ManifestError(
        `${file}: ${isAliases ? `its aliases repeat an anchor over ${MOST_ALIASES} times` : messageOf(error)}`,
      );
    }
  });
  return values
    .flatMap((value) => (value?.kind === 'List' ? value.items : value))
    .filter((value) => typeof value === 'object' && value !== null);
}
