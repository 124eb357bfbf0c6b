#!/usr/bin/env node
import { fork } from 'node:child_process';
import { delimiter } from 'node:path';
import { isSupported, nodeIn, ownModules } from './own-node.js';

const main = new URL('../dist/cli/main.js', import.meta.url);

if (isSupported) {
  await import(main);
} else if (ownModules) {
  // RocksDB's binary lies beside that Node.js.
  const NODE_PATH = [process.env.NODE_PATH, ownModules].filter(Boolean).join(delimiter);
  // The IPC channel closes when this process is killed, which tells the child to exit too.
  const child = fork(main, process.argv.slice(2), { execPath: nodeIn(ownModules), env: { ...process.env, NODE_PATH } });
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill(signal));
  child.on('exit', (code) => process.exit(code ?? 1));
} else {
  console.error(
    `weir needs Node.js 22.22, 24.6 or later, and this is ${process.versions.node}. ` +
      "Use a newer one, or let weir's install script fetch its own: npm rebuild weir --ignore-scripts=false",
  );
  process.exit(2);
}
