/** The `--port` of `weir run`: one address on loopback that outlasts upgrades. */
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { messageOf } from '../api/errors.ts';
import { JOB_PATHS } from '../api/job-control.ts';
import type { JobClient } from '../operator/lifecycle/job-client.ts';
import { UsageError } from './exit.ts';

const DEFAULT_PORT = 8081;

export async function serveLocally(port: number | undefined, client: () => JobClient | undefined): Promise<Server> {
  const server = createServer(async (request, response) => {
    if (request.url?.split('?')[0] !== JOB_PATHS.metrics) return void response.writeHead(404).end('Try /metrics\n');
    const metrics = await client()
      ?.metrics()
      .catch(() => undefined);
    if (metrics === undefined) response.writeHead(503).end('The job is starting\n');
    else response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }).end(metrics);
  });
  const listen = (on: number): Promise<unknown> => once(server.listen(on, '127.0.0.1'), 'listening');
  await listen(port ?? DEFAULT_PORT).catch((error) => {
    if (port !== undefined) throw new UsageError(`--port ${port}: ${messageOf(error)}`);
    return listen(0);
  });
  return server;
}
