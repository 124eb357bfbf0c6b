import type { IncomingMessage, Server } from 'node:http';
import express from 'express';
import { WebSocketServer } from 'ws';
import { messageOf } from '../../api/errors.ts';
import { MOST_REQUEST_BYTES } from '../../api/http-access.ts';
import {
  type FollowRequest,
  JOB_PATHS,
  type JobReport,
  type LeadRequest,
  type RetentionRequest,
  type SavepointRequest,
  type StopRequest,
} from '../../api/job-control.ts';
import { jobStorage } from '../../api/revision.ts';
import { Observer } from '../observe/observer.ts';
import { admit, answerError, notFound } from '../rest/access.ts';
import { Operations } from '../rest/operations.ts';
import { restRoutes } from '../rest/routes.ts';
import { Retention } from '../savepoint/retention.ts';
import { untriedStore } from '../storage/open-store.ts';
import { closeWhenSilent, LINK_PATH } from '../supervisor/link.ts';
import type { PodEnvironment } from '../supervisor/pod-environment.ts';
import { isReady } from '../supervisor/probes.ts';
import { Reporter } from '../supervisor/reporting.ts';
import { savepointFolder } from '../supervisor/volume.ts';
import { bearsToken } from './bearer-token.ts';
import { Coordinator } from './coordinator.ts';
import { leaderAt } from './follower.ts';

const LONGEST_REQUEST_ID = 256;

/** Starts the deployment's coordinator, and serves its control API and its workers' links. */
export async function serveCoordinator(server: Server, pod: PodEnvironment): Promise<void> {
  const { revision, assignment, token, secrets } = pod;
  const store = await untriedStore(jobStorage(revision));
  const coordinator = new Coordinator(
    revision,
    { ...assignment, scratch: savepointFolder(pod), clock: { now: Date.now } },
    store,
    new Reporter('coordinator', secrets),
  );

  const observer = new Observer(coordinator, assignment.deployment);
  const retention = new Retention(store, new Reporter('coordinator', secrets));
  const operations = new Operations(coordinator, savepointFolder(pod));
  const app = express().disable('x-powered-by').set('env', 'production');
  app.get(JOB_PATHS.health, (_request, response) => void response.end());
  let askedAt = performance.now();
  app.get(JOB_PATHS.ready, (_request, response) => {
    response.status(isReady(coordinator.status.phase, performance.now() - askedAt) ? 200 : 503).end();
  });
  app.use(admit(token));
  app.get(JOB_PATHS.metrics, async (_request, response) => {
    const registry = (await import('./metrics.ts')).collectMetrics(coordinator, observer);
    response.type(registry.contentType).send(await registry.metrics());
  });
  app.get(JOB_PATHS.diagnostics, (_request, response) => void response.json(observer.diagnostics()));
  app.use(restRoutes(() => observer.figures(), operations));
  // Even a report has effects, so loopback is not enough for these.
  app.use('/weir', (request, response, next) =>
    bearsToken(request, token) ? next() : void response.status(401).json({ errors: ["this needs the job's token"] }),
  );
  app.get(JOB_PATHS.report, ({ query }, response) => {
    if (typeof query.monitoring === 'string') observer.monitoring = { ...JSON.parse(query.monitoring) };
    askedAt = performance.now();
    response.json({
      ...operations.reportForOperator(coordinator.report()),
      retention: retention.report,
      alerts: observer.alerts(),
    } satisfies JobReport);
  });
  app.post(JOB_PATHS.activate, (_request, response) => {
    coordinator.activate();
    response.status(202).json({});
  });
  const json = express.json({ limit: MOST_REQUEST_BYTES });
  app.post(JOB_PATHS.follow, json, (request, response) => {
    const { predecessor, requestId } = (request.body ?? {}) as FollowRequest;
    if (!URL.canParse(predecessor)) return void response.status(400).json({ errors: ['predecessor must be a URL'] });
    coordinator.follow(leaderAt(predecessor, token), requestId);
    response.status(202).json({});
  });
  app.post(JOB_PATHS.lead, json, async (request, response) => {
    response.json(await coordinator.lead((request.body ?? {}) as LeadRequest));
  });
  app.post([JOB_PATHS.stop, JOB_PATHS.savepoints, JOB_PATHS.retention], json, (request, response, next) => {
    const requestId: unknown = request.body?.requestId;
    if (typeof requestId === 'string' && requestId.length <= LONGEST_REQUEST_ID) return next();
    response.status(400).json({ errors: [`requestId must be a string of up to ${LONGEST_REQUEST_ID} characters`] });
  });
  app.post(JOB_PATHS.stop, (request, response) => {
    const { requestId, drain } = request.body as StopRequest;
    coordinator.stop({ requestId, drain: drain === true });
    response.status(202).json({});
  });
  app.post(JOB_PATHS.savepoints, (request, response) => {
    const { requestId, target } = request.body as SavepointRequest;
    if (typeof target !== 'string' || target === '')
      return void response.status(400).json({ errors: ['target must be a folder or s3://bucket/prefix'] });
    try {
      response.status(202).json(coordinator.savepoint({ requestId, target }));
    } catch (error) {
      response.status(409).json({ errors: [messageOf(error)] });
    }
  });
  app.post(JOB_PATHS.retention, (request, response) => {
    const { requestId, count, before, spare } = request.body as RetentionRequest;
    if (!Number.isInteger(count) || count < 1)
      return void response.status(400).json({ errors: ['count must be 1 or more'] });
    retention.submit({ requestId, count, before, spare });
    response.status(202).json({});
  });
  server.on('request', app.use(notFound, answerError));

  const indexOf = (request: IncomingMessage): number | undefined => {
    const query = new URL(request.url!, 'http://pod').searchParams;
    const index = Number(query.get('index'));
    const belongs =
      query.get('deployment') === assignment.deployment && index >>> 0 === index && index < revision.parallelism;
    return belongs ? index : undefined;
  };
  const verifyClient = ({ req }: { req: IncomingMessage }): boolean =>
    bearsToken(req, token) && indexOf(req) !== undefined && coordinator.wantsWorkers;
  new WebSocketServer({ server, path: LINK_PATH, verifyClient }).on('connection', (socket, request) => {
    closeWhenSilent(socket.on('error', () => {}));
    coordinator.addWorker(indexOf(request)!, {
      post: (message) => socket.send(JSON.stringify(message)),
      on: (listener) => socket.on('message', (data) => listener(JSON.parse(String(data)) as object)),
      onClose: (listener) => socket.on('close', listener),
      close: () => socket.terminate(),
    });
  });
  void coordinator.run();
}
