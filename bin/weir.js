#!/usr/bin/env node
import { fork } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const main = new URL('../dist/cli/main.js', import.meta.url);
const ownNode = fileURLToPath(new URL('../node_modules/node/bin/node', import.meta.url));
const [major, minor] = process.versions.node.split('.').map(Number);

if (major > 24 || (major === 24 && minor >= 6) || (major === 22 && minor >= 22)) {
  await import(main);
} else if (existsSync(ownNode)) {
  // The IPC channel closes when this process is killed, which tells the child to exit too.
  const child = fork(main, process.argv.slice(2), { execPath: ownNode });
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill(signal));
  child.on('exit', (code) => process.exit(code ?? 1));
} else {
  console.error(`weir needs Node.js 22.22, 24.6 or later, and this is ${process.versions.node}.`);
  process.exit(2);
}
