/** The `--port` of `weir run`: one address on loopback that outlasts upgrades. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../api/errors.ts';
import {
  type Answer,
  answerTo,
  failure,
  MOST_REQUEST_BYTES,
  PROTECTIVE_HEADERS,
  refusalOf,
} from '../api/http-access.ts';
import { JOB_PATHS, type StopRequest } from '../api/job-control.ts';
import type { StreamJob } from '../api/stream-job.ts';
import { assetAt } from '../dashboard/assets.ts';
import type { JobClient } from '../operator/lifecycle/job-client.ts';
import { bearsToken } from '../runtime/coordinator/bearer-token.ts';
import { UsageError } from './exit.ts';

const DEFAULT_PORT = 8081;
const FLINK_PATHS = /^(\/v1)?\/jobs(\/|$)/;
/** The rest of the job's own API is between it and the reconciler. */
const RELAYED_PATHS: string[] = [JOB_PATHS.diagnostics, JOB_PATHS.savepoints];

export interface ServedRun {
  /** That of the deployment in charge. */
  client(): JobClient | undefined;
  stop(drain: boolean): void;
  retry(): void;
  /** As its status was last saved. */
  job(): Promise<StreamJob | undefined>;
}

async function bodyOf(request: IncomingMessage): Promise<string> {
  const { default: rawBody } = await import('raw-body');
  return rawBody(request, { limit: MOST_REQUEST_BYTES, encoding: true });
}

async function relay(request: IncomingMessage, path: string, client: JobClient | undefined): Promise<Answer> {
  if (!client) return failure(503, 'the job is not running');
  const body = request.method === 'POST' ? await bodyOf(request) : undefined;
  const answer = await client.send(request.method!, path, body);
  return [answer.status, answer.text, answer.type];
}

/** The job's own, and those that an operator has of it. */
async function metrics(request: IncomingMessage, run: ServedRun): Promise<Answer> {
  const [status, own, type] = await relay(request, JOB_PATHS.metrics, run.client());
  const job = await run.job();
  if (status !== 200 || job === undefined) return [status, own, type];
  const { scrapeOfJobs } = await import('../operator/lifecycle/status-metrics.ts');
  return [status, `${own}\n${await scrapeOfJobs([job]).registry.metrics()}`, type];
}

async function answer(request: IncomingMessage, run: ServedRun, token: string): Promise<Answer> {
  // To the job, all that is relayed comes from loopback and has its token, so this is the only check.
  const refusal = refusalOf(request, bearsToken(request, token));
  if (refusal) return failure(refusal.status, refusal.message);
  const { method } = request;
  const path = new URL(request.url!, 'http://run').pathname;
  if (path === JOB_PATHS.health) return [200, ''];
  if (path === JOB_PATHS.metrics) return metrics(request, run);
  if (FLINK_PATHS.test(path) || RELAYED_PATHS.includes(path)) return relay(request, path, run.client());
  if (method === 'POST' && (path === JOB_PATHS.stop || path === JOB_PATHS.activate)) {
    const body = JSON.parse(await bodyOf(request)) as StopRequest;
    // To activate a run is to have it launch its job again. A stop goes through the reconciler, which would undo it.
    if (path === JOB_PATHS.activate) run.retry();
    else run.stop(body.drain === true);
    return [202, '{}'];
  }
  const asset = method === 'GET' && (await assetAt(path, 'job'));
  return asset ? [200, asset.text, asset.type] : failure(404, `Not found: ${method} ${path}`);
}

/** Whatever changes the job needs the token. */
export async function serveLocally(
  port: number | undefined,
  run: ServedRun,
): Promise<{ server: Server; url: string; token: string }> {
  const token = randomBytes(32).toString('hex');
  const server = createServer(async (request, response) => {
    const [status, body, type = 'application/json'] = await answer(request, run, token).catch((error: unknown) =>
      failure(...answerTo(error, error instanceof SyntaxError ? 400 : 503)),
    );
    response.writeHead(status, { ...PROTECTIVE_HEADERS, 'content-type': type }).end(body);
  });
  const listen = (on: number): Promise<unknown> => once(server.listen(on, '127.0.0.1'), 'listening');
  await listen(port ?? DEFAULT_PORT).catch((error) => {
    if (port !== undefined) throw new UsageError(`--port ${port}: ${messageOf(error)}`);
    return listen(0);
  });
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, token };
}
