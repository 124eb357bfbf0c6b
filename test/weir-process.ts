/** Runs the command line from source, as real processes. */
import assert from 'node:assert/strict';
import { globSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TestContext } from 'node:test';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import type { Status } from '../api/status.ts';

const MAIN = fileURLToPath(new URL('../cli/main.ts', import.meta.url));
const PATIENCE_MS = 90_000;

/** A process, and the promise of its `exitCode`, `stdout` and `stderr`. It is killed if it outlasts the test. */
export function weir(t: TestContext, cwd: string, args: string[], env = {}) {
  const options = {
    cwd,
    env,
    reject: false,
    timeout: PATIENCE_MS,
    cancelSignal: t.signal,
    killSignal: 'SIGKILL',
  } as const;
  return execa(process.execPath, [MAIN, ...args], options);
}

export function eventually<T>(t: TestContext, check: () => T) {
  return t.waitFor(check, { timeout: PATIENCE_MS, interval: 50 });
}

/** Waits until the status that a run has saved passes `holds`, and gives it. */
export function statusWhere(t: TestContext, stateDir: string, holds: (status: Status) => unknown) {
  return eventually(t, () => {
    const { status } = JSON.parse(readFileSync(join(stateDir, 'streamjob.json'), 'utf8'));
    assert.ok(holds(status), JSON.stringify(status));
    return status;
  });
}

export function jsonLines(records: unknown[]) {
  return records.map((record) => `${JSON.stringify(record)}\n`).join('');
}

/** Renames a file into a folder, so that a source never sees half of it. */
export function deliver(folder: string, name: string, records: unknown[]) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, '.next'), jsonLines(records));
  renameSync(join(folder, '.next'), join(folder, name));
}

/** The records in a sink's folder that have been committed, in no order. */
export function committed(folder: string) {
  return globSync('**/*.jsonl', { cwd: folder })
    .flatMap((file) => readFileSync(join(folder, file), 'utf8').match(/.+/g) ?? [])
    .map((line) => JSON.parse(line));
}
