import { readdir, readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import type { OnLoadResult, Plugin } from 'esbuild';

const PACKAGE_ROOT = /^.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/;

/** Most addons are found at run time, so that no import leads to them. */
async function holdsAddon(root: string): Promise<boolean> {
  const paths = await readdir(root, { recursive: true });
  return paths.some((path) => path === 'binding.gyp' || (path.endsWith('.node') && !path.includes('node_modules/')));
}

/** Gives a file a source map of one entry, which stands in for the one that esbuild would make. */
function withoutLines(code: string, path: string): string {
  const map = JSON.stringify({ version: 3, sources: [encodeURIComponent(basename(path))], mappings: 'AAAA' });
  return `${code}\n//# sourceMappingURL=data:application/json;base64,${btoa(map)}`;
}

function refuseAddon(name: string): OnLoadResult {
  const text = `${name} is a native addon, which cannot be packaged: install it in an image and use spec.image and spec.job.path`;
  return { errors: [{ text }] };
}

/** Copies npm packages into the bundle without source maps, which would double its size, and refuses native ones. */
export const embeddedPackages: Plugin = {
  name: 'weir-embedded',
  setup(build): void {
    const checked = new Set<string>();
    build.onLoad({ filter: /\.node$/ }, ({ path }) => refuseAddon(PACKAGE_ROOT.exec(path)?.[1] ?? path));
    build.onLoad({ filter: /\/node_modules\/.*\.[cm]?js$/ }, async ({ path }) => {
      const [root, name] = PACKAGE_ROOT.exec(path)!;
      if (root !== path && !checked.has(root)) {
        checked.add(root);
        if (await holdsAddon(root)) return refuseAddon(name!);
      }
      return { contents: withoutLines(await readFile(path, 'utf8'), path), loader: 'default' };
    });
  },
};
