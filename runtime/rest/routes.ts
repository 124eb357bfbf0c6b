/** Flink's REST paths and the dashboard. The caller has decided who may use them. */
import { randomBytes } from 'node:crypto';
import express, { type Request, type Router } from 'express';
import type { JobFigures } from '../../api/diagnostics.ts';
import { MOST_REQUEST_BYTES } from '../../api/http-access.ts';
import { assetAt } from '../../dashboard/assets.ts';
import { checkpointConfig, checkpointStatistics } from './flink-checkpoints.ts';
import { jobDetails, jobExceptions, jobOverview, jobState } from './flink-job.ts';
import type { Operations, Outcome } from './operations.ts';
import { RestError } from './rest-error.ts';

const ID = /^[0-9a-f]{32}$/i;
/** Both are taken, and give the one format that there is. */
const FORMATS = /^(CANONICAL|NATIVE)$/;

type Check = [isValid: (value: unknown) => boolean, expectation: string];

const matching = (pattern: RegExp) => (value: unknown) => typeof value === 'string' && pattern.test(value);
const DIRECTORY: Check = [matching(/./), 'a folder or s3://bucket/prefix'];
const FLAG: Check = [(value) => typeof value === 'boolean', 'true or false'];
const COMMON: Record<string, Check> = {
  triggerId: [matching(ID), '32 hex digits'],
  formatType: [matching(FORMATS), 'CANONICAL or NATIVE'],
};

/** An unknown field is refused: the two calls spell the directory differently, and a slip must not lose it. */
function bodyOf<T>({ body = {} }: Request, own: Record<keyof T, Check>): Partial<T> & { triggerId: string } {
  const checks = new Map(Object.entries<Check>({ ...own, ...COMMON }));
  const given = Object.entries(body).filter(([, value]) => value !== null);
  for (const [name, value] of given) {
    const check = checks.get(name);
    if (!check) throw new RestError(400, `Unknown field "${name}": this takes ${[...checks.keys()].join(', ')}`);
    if (!check[0](value)) throw new RestError(400, `${name} must be ${check[1]}`);
  }
  const triggerId: string = body.triggerId?.toLowerCase() ?? randomBytes(16).toString('hex');
  return { ...(Object.fromEntries(given) as Partial<T>), triggerId };
}

function idIn({ params }: Request, name: string): string {
  const value = String(params[name]);
  if (ID.test(value)) return value.toLowerCase();
  const message = `Bad request, could not parse parameters: Cannot resolve path parameter (${name}) from value "${value}".`;
  throw new RestError(400, message);
}

function operationStatus({ location, cause }: Outcome): object {
  if (location === undefined && cause === undefined) return { status: { id: 'IN_PROGRESS' }, operation: null };
  const failure = { class: 'SavepointFailed', 'stack-trace': cause };
  return { status: { id: 'COMPLETED' }, operation: cause === undefined ? { location } : { 'failure-cause': failure } };
}

export function restRoutes(measure: () => JobFigures, operations: Operations): Router {
  /** A job has no id before it has first started. */
  const jobs = (): JobFigures[] => {
    const figures = measure();
    const job = { ...figures.job, phase: operations.phaseForCallers(figures.job.phase) };
    return job.jobId === undefined ? [] : [{ ...figures, job }];
  };
  const jobOf = (request: Request): JobFigures => {
    const id = idIn(request, 'jobid');
    const found = jobs().find(({ job }) => job.jobId === id);
    if (!found) throw new RestError(404, `Job ${id} not found`);
    return found;
  };
  const reads: Record<string, (request: Request) => object> = {
    '/jobs': () => ({ jobs: jobs().map((figures) => ({ id: figures.job.jobId, status: jobState(figures) })) }),
    '/jobs/overview': () => ({ jobs: jobs().map(jobOverview) }),
    '/jobs/:jobid': (request) => jobDetails(jobOf(request)),
    '/jobs/:jobid/status': (request) => ({ status: jobState(jobOf(request)) }),
    '/jobs/:jobid/checkpoints': (request) => checkpointStatistics(jobOf(request)),
    '/jobs/:jobid/checkpoints/config': (request) => checkpointConfig(jobOf(request)),
    '/jobs/:jobid/exceptions': (request) => jobExceptions(jobOf(request)),
    '/jobs/:jobid/savepoints/:triggerid': (request) => {
      jobOf(request);
      return operationStatus(operations.poll(idIn(request, 'triggerid')));
    },
  };

  const flink = express.Router();
  for (const [path, read] of Object.entries(reads))
    flink.get(path, (request, response) => response.json(read(request)));
  // Flink reads JSON whatever the content type says, and so scripts leave it out.
  const json = express.json({ limit: MOST_REQUEST_BYTES, type: () => true });
  flink.post('/jobs/:jobid/savepoints', json, async (request, response) => {
    jobOf(request);
    const fields = { 'target-directory': DIRECTORY, 'cancel-job': FLAG };
    const body = bodyOf<{ 'target-directory': string; 'cancel-job': boolean }>(request, fields);
    const { triggerId: requestId, 'target-directory': directory } = body;
    if (directory === undefined) throw new RestError(400, 'Property [target-directory] must be provided.');
    await (body['cancel-job'] ? operations.stop({ requestId }, directory) : operations.savepoint(requestId, directory));
    response.status(202).json({ 'request-id': requestId });
  });
  flink.post('/jobs/:jobid/stop', json, async (request, response) => {
    jobOf(request);
    const body = bodyOf<{ targetDirectory: string; drain: boolean }>(request, {
      targetDirectory: DIRECTORY,
      drain: FLAG,
    });
    await operations.stop({ requestId: body.triggerId, drain: body.drain }, body.targetDirectory);
    response.status(202).json({ 'request-id': body.triggerId });
  });

  return express
    .Router()
    .use(flink)
    .use('/v1', flink)
    .get(['/', '/assets/:name'], async ({ path }, response, next) => {
      const asset = await assetAt(path, 'job');
      if (!asset) return next();
      response.type(asset.type).send(asset.text);
    });
}
