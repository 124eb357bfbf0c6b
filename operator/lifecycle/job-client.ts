import { request as httpRequest, type IncomingMessage } from 'node:http';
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
/** The pod runs a user's code, which must not be able to fill the operator's memory. */
const LONGEST_ANSWER = 64 * 2 ** 20;

export interface JobAnswer {
  status: number;
  text: string;
  type?: string;
}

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

  /** Gives the answer, whatever its status. Not by `fetch`, whose pools for a thousand pods take more memory than all else. */
  async send(method: string, path: string, body?: string): Promise<JobAnswer> {
    const headers = { authorization: `Bearer ${this.#token}`, 'content-type': 'application/json' };
    const call = httpRequest(this.url + path, { method, headers }).end(body);
    const deadline = setTimeout(() => call.destroy(new Error(`${method} ${path} timed out`)), TIMEOUT_MS);
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) =>
        call.on('response', resolve).on('error', reject),
      );
      let text = '';
      for await (const chunk of response.setEncoding('utf8')) {
        text += chunk;
        if (text.length > LONGEST_ANSWER) throw new Error(`${method} ${path} answered too much`);
      }
      return { status: response.statusCode!, text, type: response.headers['content-type'] };
    } finally {
      clearTimeout(deadline);
    }
  }

  async #call(method: string, path: string, body?: object): Promise<string> {
    const { status, text } = await this.send(method, path, body && JSON.stringify(body));
    if (status >= 300) throw new Error(`${method} ${path} answered ${status}`);
    return text;
  }
}
