import { chownSync, globSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import getPort from 'get-port';
import { installPackage } from './apt.ts';

const PROGRAMS = '/usr/lib/postgresql/*/bin';
const HOST = '127.0.0.1';
/** PostgreSQL refuses to run as root. */
const NOBODY = 65534;

export interface PostgresServer {
  url: string;
  username: string;
  password: string;
  /** Ends every connection without warning, and comes back. */
  crashAndRestart(): Promise<void>;
  stop(): Promise<void>;
}

/** Installs Debian's package if it is missing, which takes root. */
async function installPostgres(): Promise<string> {
  if (globSync(`${PROGRAMS}/initdb`).length === 0) await installPackage('postgresql');
  return globSync(PROGRAMS).sort().at(-1)!;
}

/** Starts a server of its own on loopback, which asks for a password. */
export async function startPostgres(): Promise<PostgresServer> {
  const programs = await installPostgres();
  const cwd = mkdtempSync(join(tmpdir(), 'weir-postgres-'));
  const owner = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (owner) chownSync(cwd, NOBODY, NOBODY);
  const login = { username: 'weir', password: 'correct horse&%@/#' };
  writeFileSync(join(cwd, 'password'), login.password);
  const run = execa({ cwd, ...owner });
  await run`${programs}/initdb -D data -U ${login.username} --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync`;
  const port = await getPort({ host: HOST });
  const control = (action: string): Promise<unknown> =>
    run`${programs}/pg_ctl ${action} -D data -l log -m immediate -w -o ${`-h ${HOST} -p ${port} -k '' -F`}`;
  await control('start');
  return {
    url: `postgresql://${HOST}:${port}/postgres`,
    ...login,
    crashAndRestart: async () => void (await control('restart')),
    async stop() {
      await control('stop');
      rmSync(cwd, { recursive: true });
    },
  };
}
