/**
 * A disruption budget protects only pods that are ready. So a pod is ready only while holding a drain back can help:
 * its job is at work, and an operator is there to move it.
 */
import { get, type RequestListener } from 'node:http';
import { type DeploymentPhase, JOB_PATHS } from '../../api/job-control.ts';

const AT_WORK: DeploymentPhase[] = ['Standby', 'Restoring', 'Running', 'Restarting', 'Stopping'];
const OPERATOR_SILENCE_MS = 5 * 60_000;
const COORDINATOR_TIMEOUT_MS = 3000;

export function isReady(phase: DeploymentPhase, msSinceOperatorAsked: number): boolean {
  return AT_WORK.includes(phase) && msSinceOperatorAsked < OPERATOR_SILENCE_MS;
}

/** For every pod but the first. It is as ready as that one. */
export function answerProbes(coordinator: string): RequestListener {
  return ({ url }, response) => {
    const answer = (status: number): unknown => response.headersSent || response.writeHead(status).end();
    if (url !== JOB_PATHS.ready) return answer(url === JOB_PATHS.health ? 200 : 404);
    get(coordinator + url, { signal: AbortSignal.timeout(COORDINATOR_TIMEOUT_MS) })
      .on('response', (reply) => answer(reply.resume().statusCode!))
      .on('error', () => answer(503));
  };
}
