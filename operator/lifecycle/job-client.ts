import type { Monitoring } from '../../api/alerts.ts';
import type { JobDiagnostics } from '../../api/diagnostics.ts';
import {
  type FollowRequest,
  JOB_PATHS,
  type JobReport,
  type RetentionRequest,
  type SavepointProgress,
  type SavepointRequest,
  type StopRequest,
} from '../../api/job-control.ts';

const TIMEOUT_MS = 3000;

/** Calls the HTTP API of one deployment. Each method throws if it gets no good answer in time. */
export class JobClient {
  readonly url: string;
  readonly #token: string;

  constructor(url: string, token: string) {
    this.url = url;
    this.#token = token;
  }

  /** The job goes by the `monitoring` that it was last given. */
  async report(monitoring?: Monitoring): Promise<JobReport> {
    const query = monitoring ? `?${new URLSearchParams({ monitoring: JSON.stringify(monitoring) })}` : '';
    return JSON.parse(await this.#call('GET', JOB_PATHS.report + query));
  }

  async diagnostics(): Promise<JobDiagnostics> {
    return JSON.parse(await this.#call('GET', JOB_PATHS.diagnostics));
  }

  async activate(): Promise<void> {
    await this.#call('POST', JOB_PATHS.activate, {});
  }

  async follow(request: FollowRequest): Promise<void> {
    await this.#call('POST', JOB_PATHS.follow, request);
  }

  async stop(request: StopRequest): Promise<void> {
    await this.#call('POST', JOB_PATHS.stop, request);
  }

  async savepoint(request: SavepointRequest): Promise<SavepointProgress> {
    return JSON.parse(await this.#call('POST', JOB_PATHS.savepoints, request));
  }

  async retain(request: RetentionRequest): Promise<void> {
    await this.#call('POST', JOB_PATHS.retention, request);
  }

  /** Gives the answer, whatever its status. */
  send(method: string, path: string, body?: string): Promise<Response> {
    return fetch(this.url + path, {
      method,
      headers: { authorization: `Bearer ${this.#token}`, 'content-type': 'application/json' },
      body,
      // The pod runs a user's code, which must not be able to send the operator elsewhere.
      redirect: 'error',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
  }

  async #call(method: string, path: string, body?: object): Promise<string> {
    const response = await this.send(method, path, body && JSON.stringify(body));
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}`);
    return text;
  }
}
