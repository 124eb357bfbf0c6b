/** The operator's port: its probes and metrics, and on loopback a list of all jobs. */
import type { IncomingMessage, RequestListener } from 'node:http';
import { messageOf } from '../../api/errors.ts';
import { type Answer, failure, PROTECTIVE_HEADERS, refusalOf } from '../../api/http-access.ts';
import { JOB_PATHS } from '../../api/job-control.ts';
import { JOB_LIST_PATH, type JobList } from '../../api/job-list.ts';
import { conditionOf } from '../../api/status.ts';
import { assetAt } from '../../dashboard/assets.ts';
import type { StreamJobObject } from './cluster-view.ts';
import type { PassCounts } from './metrics.ts';

export interface ServedOperator {
  readonly counts: PassCounts;
  isReady(): boolean;
  /** Undefined unless it leads, since only the leader watches them. */
  jobs(): StreamJobObject[] | undefined;
}

const ALERT_CONDITIONS = ['CheckpointsHealthy', 'StateBounded'];

/** A spec may hold what is not for everyone who can reach the operator, so none of it is listed. */
function listOf(jobs: StreamJobObject[]): JobList {
  const rows = jobs.map(({ metadata: { namespace, name }, status }) => {
    const ready = conditionOf(status, 'Ready');
    const alerts = status?.conditions.filter((each) => ALERT_CONDITIONS.includes(each.type) && each.status === 'False');
    return {
      namespace: namespace!,
      name,
      phase: status?.phase ?? 'Pending',
      isReady: ready?.status === 'True',
      message: ready?.message,
      alerts: alerts?.map(({ reason }) => reason) ?? [],
      parallelism: status?.parallelism ?? 0,
      restarts: status?.restarts ?? 0,
      lastCheckpoint: status?.lastCheckpoint,
    };
  });
  rows.sort((a, b) => a.namespace.localeCompare(b.namespace) || a.name.localeCompare(b.name));
  return { time: Date.now(), jobs: rows };
}

async function answer(request: IncomingMessage, operator: ServedOperator): Promise<Answer> {
  const path = request.url!.split('?')[0]!;
  if (path === '/healthz' || path === '/readyz') return [path === '/readyz' && !operator.isReady() ? 503 : 200, ''];
  if (request.method !== 'GET') return failure(405, 'this port changes nothing');
  const refusal = refusalOf(request, false);
  if (refusal) return failure(refusal.status, refusal.message);
  if (path === JOB_PATHS.metrics) {
    const registry = (await import('./metrics.ts')).operatorMetrics(operator.jobs(), operator.counts);
    return [200, await registry.metrics(), registry.contentType];
  }
  if (path === JOB_LIST_PATH) {
    const jobs = operator.jobs();
    return jobs ? [200, JSON.stringify(listOf(jobs))] : failure(503, 'this replica of the operator is not the leader');
  }
  const asset = await assetAt(path, 'jobs');
  return asset ? [200, asset.text, asset.type] : failure(404, `Not found: ${path}`);
}

export function operatorPort(operator: ServedOperator): RequestListener {
  return async (request, response) => {
    const [status, text, type = 'application/json'] = await answer(request, operator).catch((error: unknown) =>
      failure(500, messageOf(error)),
    );
    response.writeHead(status, { ...PROTECTIVE_HEADERS, 'content-type': type }).end(text);
  };
}
