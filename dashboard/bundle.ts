/** Bundles the pages. Run as a script, it writes them where the compiled `assets.js` reads them. */
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { build } from 'esbuild';

/** By file name. */
export async function bundle(): Promise<Record<string, string>> {
  const { outputFiles } = await build({
    absWorkingDir: join(import.meta.dirname, 'page'),
    entryPoints: ['index.html', 'job.tsx', 'jobs.tsx', 'styles/style.css', 'icon.svg'],
    loader: { '.html': 'copy', '.svg': 'copy' },
    banner: { js: '/*! With Preact, uPlot and dagre, each under the MIT licence. */' },
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
    outdir: 'assets',
    write: false,
  });
  return Object.fromEntries(outputFiles.map(({ path, text }) => [basename(path), text]));
}

if (process.argv[1] === import.meta.filename) {
  const folder = join(import.meta.dirname, '../dist/dashboard');
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 'bundle.json'), JSON.stringify(await bundle()));
}
