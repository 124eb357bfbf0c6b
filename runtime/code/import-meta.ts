import { readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Plugin } from 'esbuild';

/** The name that stands in for `import.meta`. Each file that uses it imports its own. */
export const IMPORT_META = '__weirImportMeta';

const NAMESPACE = 'weir-meta';

/** An import is hoisted, so one at the end leaves every line and column where it was. */
export function withImportMeta(code: string, path: string): string {
  if (!code.includes('import.meta')) return code;
  return `${code}\nimport ${IMPORT_META} from ${JSON.stringify(`${NAMESPACE}:${path}`)};`;
}

/** Keeps `import.meta` pointing at each source file, wherever the bundle is put. */
export const originalImportMeta: Plugin = {
  name: NAMESPACE,
  setup(build): void {
    build.onLoad({ filter: /\.m?[jt]s$/, namespace: 'file' }, async ({ path }) => {
      const code = await readFile(path, 'utf8');
      const contents = withImportMeta(code, path);
      return contents === code ? undefined : { contents, loader: 'default' };
    });
    build.onResolve({ filter: new RegExp(`^${NAMESPACE}:`) }, ({ path }) => ({
      path: path.slice(NAMESPACE.length + 1),
      namespace: NAMESPACE,
    }));
    build.onLoad({ filter: /./, namespace: NAMESPACE }, ({ path }) => ({
      contents: `
        import { createRequire } from 'node:module';
        import { pathToFileURL } from 'node:url';
        const meta = ${JSON.stringify({ url: pathToFileURL(path).href, dirname: dirname(path), filename: path })};
        meta.resolve = (name) => /^([./]|\\w+:)/.test(name)
          ? new URL(name, meta.url).href
          : pathToFileURL(createRequire(meta.url).resolve(name)).href;
        export default meta;`,
    }));
  },
};
