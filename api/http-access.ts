/** Who may call the port of a job, of a `weir run` or of the operator. No reply has a CORS header. */
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { messageOf } from './errors.ts';
import { JOB_PATHS } from './job-control.ts';

export interface Refusal {
  status: 401 | 403;
  message: string;
}

export type Answer = [status: number, body: string, contentType?: string];

export function failure(status: number, message: string): Answer {
  return [status, JSON.stringify({ errors: [message] })];
}

/** Of a request's body, on every port. The longest that is of use holds a path and two ids. */
export const MOST_REQUEST_BYTES = 16 * 1024;

/** The status and message that a thrown error is answered with. Express and its body parser give theirs a status. */
export function answerTo(error: unknown, otherwise: number): [status: number, message: string] {
  const { status = otherwise } = Object(error) as { status?: number };
  return [
    status,
    status === 413 ? `the request is larger than the limit of ${MOST_REQUEST_BYTES / 1024} KiB` : messageOf(error),
  ];
}

/** Not all of 127/8: Istio's sidecar passes others' requests on from 127.0.0.6. */
const LOOPBACK_PEERS: unknown[] = ['127.0.0.1', '::1', '::ffff:127.0.0.1'];
const LOOPBACK_HOSTS: unknown[] = ['localhost', '127.0.0.1', '::1'];
const OWN_SITE: unknown[] = [undefined, 'none', 'same-origin'];

/** For every reply. The policy also keeps a browser from running whatever a job's data might smuggle into one. */
export const PROTECTIVE_HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

function isFromOtherOrigin({ method, url, headers }: IncomingMessage): boolean {
  if (headers.origin !== undefined && URL.parse(headers.origin)?.host !== headers.host) return true;
  // Following a link to the dashboard tells the page that has the link nothing.
  const followsLink = method === 'GET' && url === '/' && headers['sec-fetch-dest'] === 'document';
  return !followsLink && !OWN_SITE.includes(headers['sec-fetch-site']);
}

/** Undefined if the request may be served. */
export function refusalOf(request: IncomingMessage, hasToken: boolean): Refusal | undefined {
  const { method, url, headers, socket } = request;
  if (isFromOtherOrigin(request)) return { status: 403, message: 'a page of another origin may not use this port' };
  if (hasToken) return undefined;
  if (method !== 'GET' && method !== 'HEAD')
    return { status: 401, message: "a change needs the job's token, as Authorization: Bearer TOKEN" };

  const host = URL.parse(`http://${headers.host}`)?.hostname.replace(/^\[|\]$/g, '') ?? '';
  const isProxied = headers.forwarded !== undefined || headers['x-forwarded-for'] !== undefined;
  const isLoopback = LOOPBACK_PEERS.includes(socket.remoteAddress);
  // A page whose own name has been pointed at loopback is of the same origin, and only that name gives it away.
  if (isLoopback && host !== 'localhost' && !isIP(host))
    return { status: 403, message: 'without a token, call this port localhost or 127.0.0.1' };
  if (url?.split('?')[0] === JOB_PATHS.metrics) return undefined;
  if (isLoopback && !isProxied && LOOPBACK_HOSTS.includes(host)) return undefined;
  return { status: 401, message: 'without a token, this is served on loopback only: use kubectl port-forward' };
}
