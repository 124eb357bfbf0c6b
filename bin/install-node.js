// Runs when the package is installed. On a Node.js that is too old, it fetches a newer one for bin/weir.js to use.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { INSTALLED, isSupported, nodeIn, ownModules, ROOT } from './own-node.js';

const ROCKSDB = '@harperfast/rocksdb-js';

function install(node, name, version) {
  // The settings of the outer npm, such as --global, reach this one through the environment.
  const place = ['--prefix', INSTALLED, '--global=false', '--location=project'];
  const args = ['install', `${name}@${version}`, ...place, '--include=optional', '--no-audit', '--no-fund'];
  execFileSync(node, [process.env.npm_execpath, ...args], { cwd: INSTALLED, stdio: 'inherit' });
}

if (!isSupported && !ownModules) {
  const { dependencies, devDependencies, allowScripts } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  mkdirSync(INSTALLED, { recursive: true });
  writeFileSync(join(INSTALLED, 'package.json'), JSON.stringify({ private: true, allowScripts }));
  install(process.execPath, 'node', devDependencies.node);
  // On an old Node.js, npm has left out RocksDB's binary without a word. On the new one it does not.
  install(nodeIn(join(INSTALLED, 'node_modules')), ROCKSDB, dependencies[ROCKSDB]);
}
