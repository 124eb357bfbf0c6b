import { readFile, realpath } from 'node:fs/promises';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { BuildFailure, BuildOptions, BuildResult, Message } from 'esbuild';
import { messageOf } from '../../api/errors.ts';
import { isSql } from '../../api/release.ts';
import { textOf } from '../formats/text.ts';
import type { SqlScript } from '../sql/sql-job.ts';
import { CodeError } from './code-error.ts';
import { embeddedPackages } from './embedded-packages.ts';
import { externalPackages } from './external-packages.ts';
import { IMPORT_META, originalImportMeta, withImportMeta } from './import-meta.ts';

/** Code that is not in a file of its own. It is compiled as if it were the file `name` in `directory`. */
export interface InlineCode {
  code: string;
  directory: string;
  name: string;
}

export interface BundleOptions {
  /** Whether npm packages are loaded from where they lie on this machine, or are copied in so that it runs on any. */
  dependencies: 'external' | 'bundled';
}

export interface Bundle {
  /** One ES module, with its source map. */
  code: string;
  /** The absolute paths of the files that went into it. */
  inputs: string[];
  /** Set for a SQL script, which can be checked without running the module. */
  sql?: SqlScript;
}

const MARK = '// Compiled by Weir.\n';
/** CommonJS code needs a `require`, which an ES module lacks. */
const BANNER = `${MARK}import{createRequire as __weirRequire}from"node:module";const require=__weirRequire(import.meta.url);`;
const MAX_ERRORS = 10;

let runningBuilds = 0;

async function build(options: BuildOptions): Promise<BuildResult<{ write: false; metafile: true }>> {
  const esbuild = await import('esbuild');
  runningBuilds++;
  try {
    return await esbuild.build({ ...options, write: false, metafile: true });
  } finally {
    // Otherwise esbuild's process would hold its memory for as long as the job runs.
    if (--runningBuilds === 0) await esbuild.stop();
  }
}

function describe({ location, text }: Message): string {
  if (!location) return text;
  // esbuild counts bytes from 0, and editors count characters from 1.
  const column = Buffer.from(location.lineText).toString('utf8', 0, location.column).length + 1;
  return `${location.file}:${location.line}:${column}: ${text}`;
}

async function readEntry(entry: string | InlineCode): Promise<InlineCode> {
  try {
    if (typeof entry !== 'string') return { ...entry, directory: await realpath(entry.directory) };
    const path = await realpath(entry);
    return { code: textOf(await readFile(path), path), directory: dirname(path), name: basename(path) };
  } catch (cause) {
    throw new CodeError(`cannot read the job: ${messageOf(cause)}`, { cause });
  }
}

function optionsFor({ dependencies }: BundleOptions, { directory, name }: InlineCode): BuildOptions {
  if (dependencies === 'bundled') {
    return {
      plugins: [embeddedPackages],
      define: { __dirname: 'import.meta.dirname', __filename: 'import.meta.filename' },
      // Names stay, so that stack traces, and code that reads a class's name, are the same as before packaging.
      minifyWhitespace: true,
      minifySyntax: true,
    };
  }
  return {
    plugins: [originalImportMeta, externalPackages],
    define: {
      'import.meta': IMPORT_META,
      __dirname: JSON.stringify(directory),
      __filename: JSON.stringify(join(directory, name)),
    },
    sourceRoot: pathToFileURL(join(directory, '/')).href,
  };
}

/** Compiles a job and its own imports. `weir` is left for the runtime to supply. A bundle is given back as it is. */
export async function bundleJob(entry: string | InlineCode, options: BundleOptions): Promise<Bundle> {
  const source = await readEntry(entry);
  const { code, directory, name } = source;
  const isFile = typeof entry === 'string';
  const own = isFile ? [join(directory, name)] : [];
  if (code.startsWith(MARK)) return { code, inputs: own };
  if (!isSql(name)) return compile(source, isFile, options);

  const sql = await (await import('./sql-module.ts')).sqlModule(source);
  const bundle = sql.hasFunctions
    ? await compile({ ...source, code: sql.code }, false, options)
    : { code: MARK + sql.code, inputs: [] };
  return { code: bundle.code, inputs: [...own, ...bundle.inputs], sql: sql.script };
}

async function compile(source: InlineCode, isFile: boolean, options: BundleOptions): Promise<Bundle> {
  const { code, directory, name } = source;
  const contents = options.dependencies === 'external' ? withImportMeta(code, join(directory, name)) : code;
  const loader = /^\.[cm]?js$/.test(extname(name)) ? 'js' : 'ts';
  try {
    const { outputFiles, metafile } = await build({
      ...(isFile
        ? { entryPoints: [join(directory, name)] }
        : { stdin: { contents, loader, resolveDir: directory, sourcefile: name } }),
      ...optionsFor(options, source),
      absWorkingDir: directory,
      outfile: 'bundle.mjs',
      bundle: true,
      platform: 'node',
      format: 'esm',
      target: 'node22',
      // Without this, esbuild prefers the `module` condition, which Node does not know.
      conditions: [],
      external: ['weir', 'weir/*'],
      banner: { js: BANNER },
      sourcemap: 'inline',
      sourcesContent: false,
      logLevel: 'silent',
    });
    const files = Object.keys(metafile.inputs).filter((input) => !input.startsWith('weir-') || !input.includes(':'));
    const inputs = files.filter((input) => isFile || input !== name).map((input) => resolve(directory, input));
    return { code: outputFiles[0]!.text, inputs };
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>;
    if (!errors) throw error;
    throw new CodeError(errors.slice(0, MAX_ERRORS).map(describe).join('\n'));
  }
}
