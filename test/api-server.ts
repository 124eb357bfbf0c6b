/** A stand-in for the Kubernetes API server on loopback: it stores, lists and watches, and runs no pods. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { overlay } from '../operator/kubernetes/overlay.ts';

const ROUTE = /^\/(?:api\/v1|apis\/[^/]+\/[^/]+)(?:\/namespaces\/([^/]+))?\/([a-z]+)(?:\/([^/]+))?/;

export class ApiServer {
  /** Resources whose next creation succeeds without a reply. */
  loseReplies = new Set();
  #objects = new Map();
  #history = [];
  #watches = new Map();
  #server = createServer((request, response) => this.#handle(request, response));

  /** Gives a kubeconfig for it. */
  async start(t) {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    t.after(() => this.#server.close().closeAllConnections());
    const cluster = { server: this.connection.server, 'insecure-skip-tls-verify': true };
    return JSON.stringify({
      clusters: [{ name: 'test', cluster }],
      users: [{ name: 'test', user: {} }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      'current-context': 'test',
    });
  }

  get connection() {
    return {
      server: `http://127.0.0.1:${this.#server.address().port}`,
      namespace: 'default',
      credentials: async () => ({}),
    };
  }

  get watchCount() {
    return this.#watches.size;
  }

  all(resource) {
    return [...this.#of(resource).values()];
  }

  put(resource, object) {
    const name = object.metadata.name ?? randomUUID();
    const fixed = { name, namespace: 'default', uid: randomUUID(), creationTimestamp: new Date().toISOString() };
    const metadata = { ...fixed, ...object.metadata, resourceVersion: String(this.#history.length + 1) };
    const stored = { ...object, metadata };
    this.#announce(resource, this.#of(resource).has(name) ? 'MODIFIED' : 'ADDED', stored);
    this.#of(resource).set(name, stored);
    return stored;
  }

  delete(resource, name) {
    const object = this.#of(resource).get(name);
    if (this.#of(resource).delete(name)) this.#announce(resource, 'DELETED', object);
    return object;
  }

  breakWatches() {
    for (const response of this.#watches.keys()) response.destroy();
  }

  /** Their connections stay open. */
  silenceWatches() {
    this.#watches.clear();
  }

  expireWatches() {
    const line = JSON.stringify({ type: 'ERROR', object: { code: 410, message: 'too old resource version' } });
    for (const response of this.#watches.keys()) response.end(`${line}\n`);
    this.#watches.clear();
  }

  #of(resource) {
    if (!this.#objects.has(resource)) this.#objects.set(resource, new Map());
    return this.#objects.get(resource);
  }

  #announce(resource, type, object) {
    const change = { resource, type, object };
    this.#history.push(change);
    for (const send of this.#watches.values()) send(change);
  }

  #watch(resource, query, select, response) {
    const send = ({ type, ...change }) => {
      const [object] = change.resource === resource ? select(change.object) : [];
      if (object) response.write(`${JSON.stringify({ type, object })}\n`);
    };
    response.flushHeaders();
    this.#history.slice(Number(query.get('resourceVersion'))).forEach(send);
    this.#watches.set(response, send);
    response.on('close', () => this.#watches.delete(response));
  }

  async #handle(request, response) {
    const { pathname, searchParams: query } = new URL(request.url, 'http://127.0.0.1');
    const [, namespace, resource, name] = ROUTE.exec(pathname);
    const reply = (object, otherwise) => response.writeHead(object ? 200 : otherwise).end(JSON.stringify(object ?? {}));
    const select = (object) => {
      const { metadata } = object;
      if ((namespace && metadata.namespace !== namespace) || (query.get('labelSelector') && !metadata.labels))
        return [];
      return [request.headers.accept?.includes('as=PartialObjectMetadata') ? { metadata } : object];
    };
    if (query.has('watch')) return this.#watch(resource, query, select, response);
    if (request.method === 'DELETE') return reply(this.delete(resource, name), 404);
    if (request.method === 'GET' && name) return reply(this.#of(resource).get(name), 404);
    if (request.method === 'GET') {
      const items = this.all(resource).flatMap(select);
      return reply({
        items: items.length > 0 ? items : null,
        metadata: { resourceVersion: String(this.#history.length) },
      });
    }
    const sent = await json(request);
    const body = request.method === 'PATCH' ? overlay(this.#of(resource).get(name), sent) : sent;
    const stored = this.#of(resource).get(body.metadata.name);
    if (stored?.metadata.resourceVersion !== body.metadata.resourceVersion) {
      const reason = request.method === 'POST' ? 'AlreadyExists' : 'Conflict';
      return response.writeHead(409).end(JSON.stringify({ reason }));
    }
    const result = this.put(resource, body);
    return this.loseReplies.delete(resource) ? response.destroy() : reply(result);
  }
}
