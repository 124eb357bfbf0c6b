// Where Weir finds a Node.js of its own, on a machine whose Node.js is too old. Plain JavaScript, as it runs on that.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const [major, minor] = process.versions.node.split('.').map(Number);

export const isSupported = major > 24 || (major === 24 && minor >= 6) || (major === 22 && minor >= 22);

export const ROOT = fileURLToPath(new URL('..', import.meta.url));
/** Apart from the package's node_modules, from which npm removes what no manifest asks for. */
export const INSTALLED = join(ROOT, '.node');

export const nodeIn = (modules) => join(modules, 'node/bin/node');

/** The node_modules that holds it: a checkout's, or the one that install-node.js has made. */
export const ownModules = [ROOT, INSTALLED]
  .map((folder) => join(folder, 'node_modules'))
  .find((modules) => existsSync(nodeIn(modules)));
