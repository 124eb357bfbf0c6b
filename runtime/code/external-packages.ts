import { readFile } from 'node:fs/promises';
import { findPackageJSON } from 'node:module';
import { pathToFileURL } from 'node:url';
import type { Plugin } from 'esbuild';

const NAMESPACE = 'weir-commonjs';
/** What Node can load by itself. Linked workspaces, TypeScript and JSON are compiled in with the job. */
const INSTALLED_MODULE = /[\\/]node_modules[\\/].*\.([cm]?js|node)$/;

async function isEsModule(path: string): Promise<boolean> {
  if (!path.endsWith('.js')) return path.endsWith('.mjs');
  const manifest = findPackageJSON(pathToFileURL(path));
  return manifest !== undefined && JSON.parse(await readFile(manifest, 'utf8')).type === 'module';
}

/** Leaves npm packages where they are installed, and names them by absolute location. */
export const externalPackages: Plugin = {
  name: 'weir-external',
  setup(build): void {
    build.onResolve({ filter: /./, namespace: NAMESPACE }, ({ path }) => ({ path, external: true }));
    build.onResolve({ filter: /^[^./]/ }, async ({ path, kind, importer, resolveDir, pluginData }) => {
      if (pluginData === NAMESPACE) return undefined;
      const found = await build.resolve(path, { kind, importer, resolveDir, pluginData: NAMESPACE });
      if (found.external || !INSTALLED_MODULE.test(found.path)) return undefined;
      if (kind === 'require-call' || kind === 'require-resolve') return { path: found.path, external: true };
      if (await isEsModule(found.path)) return { path: pathToFileURL(found.path).href, external: true };
      // Node's own `import` would see only those names of a CommonJS module that it can guess from the text.
      return { path: found.path, namespace: NAMESPACE };
    });
    build.onLoad({ filter: /./, namespace: NAMESPACE }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)});`,
    }));
  },
};
