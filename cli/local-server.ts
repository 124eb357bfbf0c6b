/** The `--port` of `weir run`: one address on loopback that outlasts upgrades. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { messageOf } from '../api/errors.ts';
import { JOB_PATHS, type SavepointRequest, type StopRequest } from '../api/job-control.ts';
import type { JobClient } from '../operator/lifecycle/job-client.ts';
import { bearsToken } from '../runtime/coordinator/bearer-token.ts';
import { UsageError } from './exit.ts';

const DEFAULT_PORT = 8081;
/** To activate a run is to have it launch its job again. */
const CONTROL_PATHS: unknown[] = [JOB_PATHS.stop, JOB_PATHS.savepoints, JOB_PATHS.activate];

export interface ServedRun {
  /** That of the deployment in charge. */
  client(): JobClient | undefined;
  stop(drain: boolean): void;
  retry(): void;
}

type Answer = [status: number, body: string, contentType?: string];

async function answer(request: IncomingMessage, run: ServedRun, token: string): Promise<Answer> {
  const path = request.url?.split('?')[0];
  const client = run.client();
  const starting: Answer = [503, 'The job is starting\n'];
  if (path === JOB_PATHS.metrics)
    return client ? [200, await client.metrics(), 'text/plain; version=0.0.4; charset=utf-8'] : starting;
  if (path === JOB_PATHS.diagnostics && bearsToken(request, token))
    return client ? [200, JSON.stringify(await client.diagnostics()), 'application/json'] : starting;
  if (request.method !== 'POST' || !CONTROL_PATHS.includes(path)) return [404, 'Try /metrics\n'];
  if (!bearsToken(request, token)) return [401, "This needs the run's token\n"];
  const body = await json(request);
  if (path === JOB_PATHS.savepoints)
    return client
      ? [202, JSON.stringify(await client.savepoint(body as SavepointRequest)), 'application/json']
      : starting;
  // The reconciler would start a job again that was stopped behind its back.
  if (path === JOB_PATHS.activate) run.retry();
  else run.stop((body as StopRequest).drain === true);
  return [202, '{}', 'application/json'];
}

/** Whatever changes the job needs the token. */
export async function serveLocally(
  port: number | undefined,
  run: ServedRun,
): Promise<{ server: Server; url: string; token: string }> {
  const token = randomBytes(32).toString('hex');
  const server = createServer(async (request, response) => {
    const [status, body, type = 'text/plain'] = await answer(request, run, token).catch(
      (error: unknown): Answer => [503, `${messageOf(error)}\n`],
    );
    response.writeHead(status, { 'content-type': type }).end(body);
  });
  const listen = (on: number): Promise<unknown> => once(server.listen(on, '127.0.0.1'), 'listening');
  await listen(port ?? DEFAULT_PORT).catch((error) => {
    if (port !== undefined) throw new UsageError(`--port ${port}: ${messageOf(error)}`);
    return listen(0);
  });
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, token };
}
