import { existsSync } from 'node:fs';
import { registerHooks, setSourceMapsSupport } from 'node:module';
import { extname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CodeError } from './code-error.ts';

const SDK_SPECIFIER = /^weir(?:\/(.+))?$/;

/** The files of the modules that are not named as their file is. */
const SDK_FILES = new Map([['state', 'state-tools']]);

/** It is never on disk, so no fault of a volume can take a job's code away or change it. */
export interface JobModule {
  file: string;
  source: string;
}

let isSdkSupplied = false;

/** The runtime's own copy, so that the job and the runtime share its classes whatever else is installed. */
function sdkModule(name: string): string {
  const url = new URL(
    `../sdk/${SDK_FILES.get(name) ?? encodeURIComponent(name)}${extname(import.meta.url)}`,
    import.meta.url,
  );
  if (!existsSync(url)) throw new CodeError(`there is no module weir/${name}`);
  return url.href;
}

function supplySdk(): void {
  registerHooks({
    resolve(specifier, context, nextResolve) {
      const match = SDK_SPECIFIER.exec(specifier);
      return match ? { url: sdkModule(match[1] ?? 'index'), shortCircuit: true } : nextResolve(specifier, context);
    },
  });
  isSdkSupplied = true;
}

function supplyModule({ file, source }: JobModule): string {
  const { href } = pathToFileURL(file);
  registerHooks({
    resolve: (specifier, context, next) =>
      specifier === href ? { url: href, shortCircuit: true } : next(specifier, context),
    load: (url, context, next) =>
      url === href ? { format: 'module', source, shortCircuit: true } : next(url, context),
  });
  return file;
}

/** Runs a bundle with `weir` supplied. What the module itself throws is passed on. */
export function importWithSdk(file: string): Promise<{ default?: unknown }> {
  if (!isSdkSupplied) supplySdk();
  setSourceMapsSupport(true, { nodeModules: true });
  return import(pathToFileURL(file).href);
}

/** Gives the default export of a bundle's file, or of a module from `prepareCode`. */
export async function loadJobModule(code: string | JobModule): Promise<unknown> {
  const module = await importWithSdk(typeof code === 'string' ? code : supplyModule(code));
  if (module.default === undefined) {
    throw new CodeError('the job has no default export: write `export default defineJob((job) => { ... })`');
  }
  return module.default;
}
