// Runs `npm ci` unless node_modules already matches the lockfile. It runs on the machine's own Node.js, which may be
// as old as 20, before any package exists: hence plain JavaScript and no imports but Node's.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

function isInstalled([path, { version, optional }]) {
  const manifest = `${path}/package.json`;
  return existsSync(manifest) ? readJson(manifest).version === version : optional;
}

const packages = Object.entries(readJson('package-lock.json').packages).filter(([path]) => path !== '');
// The project's Node.js comes from an install script, so `npm ci --ignore-scripts` leaves it out.
if (!packages.every(isInstalled) || !existsSync('node_modules/node/bin/node')) {
  console.error('Installing dependencies with npm ci');
  // Errors must show even below `npm run -s`. Warnings would only be about the old Node.js that runs npm.
  const args = ['ci', '--no-audit', '--no-fund', '--loglevel=error'];
  process.exitCode = spawnSync('npm', args, { stdio: ['ignore', 2, 2] }).status ?? 1;
}
