/**
 * Plain JSON calls to the API server. The client's typed calls would silently drop any field of a pod template that
 * they do not know, cannot ask for metadata alone, and take more memory than a thousand jobs do.
 */
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { createInterface } from 'node:readline';
import { json, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubernetesListObject, KubernetesObject, V1Status } from '@kubernetes/client-node';
import { messageOf } from '../../api/errors.ts';
import { API_VERSION, PLURAL } from '../../api/stream-job.ts';
import type { Connection } from './connection.ts';

const ROOTS = {
  [PLURAL]: `/apis/${API_VERSION}`,
  savepoints: `/apis/${API_VERSION}`,
  pods: '/api/v1',
  services: '/api/v1',
  configmaps: '/api/v1',
  secrets: '/api/v1',
  persistentvolumeclaims: '/api/v1',
  events: '/api/v1',
  nodes: '/api/v1',
  leases: '/apis/coordination.k8s.io/v1',
  poddisruptionbudgets: '/apis/policy/v1',
} as const;

export type Resource = keyof typeof ROOTS;

const TIMEOUT_MS = 30_000;
const PAGE_SIZE = 100;
/** As client-go does. */
const MOST_RETRIES = 10;

export class KubeError extends Error {
  readonly code: number;
  readonly reason: string | undefined;

  constructor(code: number, { message, reason }: V1Status) {
    super(message);
    this.code = code;
    this.reason = reason;
  }
}

export interface Selection {
  resource: Resource;
  /** All of them when absent. */
  namespace?: string;
  labelSelector?: string;
  /** The API server sends nothing of each object but its metadata. */
  metadataOnly?: boolean;
}

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

interface Call {
  body?: object;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

function pathOf(resource: Resource, namespace?: string, name?: string): string {
  const segments = [...(namespace ? ['namespaces', namespace] : []), resource, ...(name ? [name] : [])];
  return [ROOTS[resource], ...segments.map(encodeURIComponent)].join('/');
}

function pathTo(resource: Resource, { metadata }: KubernetesObject): string {
  return pathOf(resource, metadata!.namespace, metadata!.name);
}

function queryOf({ resource, namespace, labelSelector = '' }: Selection, query: Record<string, string>): string {
  return `${pathOf(resource, namespace)}?${new URLSearchParams({ labelSelector, ...query })}`;
}

function accepting({ metadataOnly }: Selection, kind: string): Record<string, string> {
  return metadataOnly ? { accept: `application/json;as=${kind};g=meta.k8s.io;v=v1` } : {};
}

function unless(outcome: number | 'AlreadyExists'): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof KubeError && [error.code, error.reason].includes(outcome))) throw error;
    return undefined;
  };
}

function statusIn(body: string): V1Status {
  try {
    return { message: body, ...JSON.parse(body) };
  } catch {
    return { message: body };
  }
}

export class KubeApi {
  readonly namespace: string;
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
    this.namespace = connection.namespace;
  }

  get<T>(resource: Resource, namespace: string, name: string): Promise<T | undefined> {
    return this.#request<T>('GET', pathOf(resource, namespace, name)).catch(unless(404));
  }

  /** A page at a time, so that only what the caller keeps stays in memory. */
  async *list<T extends KubernetesObject>(selection: Selection): AsyncGenerator<KubernetesListObject<T>> {
    const headers = accepting(selection, 'PartialObjectMetadataList');
    let next = '';
    do {
      const path = queryOf(selection, { limit: String(PAGE_SIZE), continue: next });
      const page = await this.#request<KubernetesListObject<T> & { metadata: { continue?: string } }>('GET', path, {
        headers,
      });
      // An empty list of metadata has null for its items.
      yield { ...page, items: page.items ?? [] };
      next = page.metadata.continue ?? '';
    } while (next);
  }

  /** The server is asked to end it after `seconds`. Throws if it breaks, or is still open long after that. */
  async *watch<T>(
    selection: Selection,
    resourceVersion: string,
    seconds: number,
    stop: AbortSignal,
  ): AsyncGenerator<WatchEvent<T>> {
    const query = { watch: 'true', allowWatchBookmarks: 'true', resourceVersion, timeoutSeconds: String(seconds) };
    const ended = new AbortController();
    const end = (): void => ended.abort();
    const deadline = setTimeout(() => ended.abort(new Error('the watch has gone silent')), seconds * 1500);
    stop.addEventListener('abort', end);
    try {
      const headers = accepting(selection, 'PartialObjectMetadata');
      const input = await this.#open('GET', queryOf(selection, query), { headers, signal: ended.signal });
      for await (const line of createInterface({ input })) {
        const event: WatchEvent<T> | { type: 'ERROR'; object: V1Status } = JSON.parse(line);
        if (event.type === 'ERROR') throw new KubeError(event.object.code!, event.object);
        yield event;
      }
    } catch (error) {
      throw ended.signal.reason ?? error;
    } finally {
      clearTimeout(deadline);
      stop.removeEventListener('abort', end);
      end();
    }
  }

  /** Gives nothing if the name is taken, as it is when the reply to an earlier try was lost. */
  create<T extends KubernetesObject>(resource: Resource, object: T): Promise<T | undefined> {
    const path = `${pathOf(resource, object.metadata?.namespace)}?fieldValidation=Strict`;
    // A contested ResourceQuota gives 409 too, and then nothing has been made.
    return this.#request<T>('POST', path, { body: object }).catch(unless('AlreadyExists'));
  }

  /** Throws a `KubeError` with code 409 if the object has changed since it was read. */
  replace<T extends KubernetesObject>(resource: Resource, object: T): Promise<T> {
    return this.#request('PUT', pathTo(resource, object), { body: object });
  }

  /** Throws as `replace` does. */
  replaceStatus<T extends KubernetesObject>(resource: Resource, object: T): Promise<T> {
    return this.#request('PUT', `${pathTo(resource, object)}/status`, { body: object });
  }

  /** A JSON merge patch. With `metadata.resourceVersion` in it, it throws as `replace` does. */
  patch<T extends KubernetesObject>(resource: Resource, object: T, body: object): Promise<T> {
    const headers = { 'content-type': 'application/merge-patch+json' };
    return this.#request('PATCH', pathTo(resource, object), { body, headers });
  }

  /** Deletes this very object, and not a later one of the same name. */
  async delete(resource: Resource, object: KubernetesObject, gracePeriodSeconds?: number): Promise<void> {
    const preconditions = { uid: object.metadata!.uid };
    const body = { apiVersion: 'v1', kind: 'DeleteOptions', preconditions, gracePeriodSeconds };
    await this.#request('DELETE', pathTo(resource, object), { body }).catch(unless(404)).catch(unless(409));
  }

  async #request<T>(method: string, path: string, call: Call = {}): Promise<T> {
    return (await json(await this.#open(method, path, { ...call, signal: AbortSignal.timeout(TIMEOUT_MS) }))) as T;
  }

  /** A busy server says when to ask again. Giving up instead would begin a long listing anew, or lose an event. */
  async #open(method: string, path: string, call: Call): Promise<IncomingMessage> {
    for (let retries = 0; ; retries++) {
      const response = await this.#send(method, path, call);
      const code = response.statusCode!;
      if (code < 300) return response;
      const refusal = new KubeError(code, statusIn(await text(response)));
      const seconds = Number(response.headers['retry-after']);
      if ((code !== 429 && code < 500) || !(seconds >= 0) || retries === MOST_RETRIES) throw refusal;
      await sleep(seconds * 1000, undefined, { signal: call.signal }).catch(() => Promise.reject(refusal));
    }
  }

  async #send(method: string, path: string, { body, headers, signal }: Call): Promise<IncomingMessage> {
    const { server } = this.#connection;
    const credentials = await this.#connection.credentials();
    const content = body ? JSON.stringify(body) : '';
    const framing = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(content) };
    const options = { ...credentials, method, signal, headers: { ...credentials.headers, ...framing, ...headers } };
    return new Promise<IncomingMessage>((resolve, reject) => {
      (server.startsWith('https:') ? httpsRequest : httpRequest)(server + path, options, resolve)
        .on('error', (error) => reject(new Error(`cannot reach the cluster at ${server}: ${messageOf(error)}`)))
        .end(content);
    });
  }
}
