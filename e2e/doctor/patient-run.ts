import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import getPort from 'get-port';
import { statusWhere, weir } from '../../test/weir-process.ts';

const PATIENT = join(import.meta.dirname, 'patient.ts');

/** Starts `weir run` on the patient, and resolves once it has completed a checkpoint. */
export async function runPatient(t, fault, args = [], env = {}) {
  const cwd = mkdtempSync(join(tmpdir(), 'weir-patient-'));
  const stateDir = join(cwd, 'state');
  const port = await getPort({ host: '127.0.0.1' });
  const options = ['--state-dir', stateDir, '--port', String(port), '-D', 'spec.checkpoint.interval=2s'];
  const params = ['--param', `fault=${fault}`, '--param', 'out=out'];
  const run = weir(t, cwd, ['run', PATIENT, ...options, ...params, ...args], env);
  t.after(async () => {
    run.kill('SIGKILL');
    await run;
    rmSync(cwd, { recursive: true, force: true, maxRetries: 10 });
  });
  const status = (holds) => statusWhere(t, stateDir, holds);
  await Promise.race([
    status(({ lastCheckpoint }) => lastCheckpoint),
    run.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);
  return { port, status, doctor: (...flags) => weir(t, cwd, ['doctor', '--state-dir', stateDir, ...flags]) };
}
