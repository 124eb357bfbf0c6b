/**
 * Plain JSON calls to the API server. The client's typed calls would silently drop any field of a pod template that
 * they do not know, and would give objects of another shape than a watch does.
 */
import {
  HttpMethod,
  IsomorphicFetchHttpLibrary,
  KubeConfig,
  type KubernetesListObject,
  type KubernetesObject,
  RequestContext,
} from '@kubernetes/client-node';
import { messageOf } from '../../api/errors.ts';
import { API_VERSION, PLURAL } from '../../api/stream-job.ts';

export type Resource =
  typeof PLURAL | 'pods' | 'services' | 'configmaps' | 'secrets' | 'persistentvolumeclaims' | 'events';

const TIMEOUT_MS = 30_000;

export class KubeError extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

/** Across all namespaces when none is given. */
export function pathOf(resource: Resource, namespace?: string, name?: string): string {
  const root = resource === PLURAL ? `/apis/${API_VERSION}` : '/api/v1';
  const segments = [...(namespace ? ['namespaces', namespace] : []), resource, ...(name ? [name] : [])];
  return [root, ...segments.map(encodeURIComponent)].join('/');
}

function unless(code: number): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof KubeError && error.code === code)) throw error;
    return undefined;
  };
}

function messageIn(body: string): string {
  try {
    return JSON.parse(body).message ?? body;
  } catch {
    return body;
  }
}

function defaultConfig(): KubeConfig {
  const config = new KubeConfig();
  config.loadFromDefault();
  return config;
}

export class KubeApi {
  readonly config: KubeConfig;
  readonly #http = new IsomorphicFetchHttpLibrary();

  constructor(config: KubeConfig = defaultConfig()) {
    this.config = config;
  }

  /** That of the current context, which in a pod is the pod's own. */
  get namespace(): string {
    return this.config.getContextObject(this.config.getCurrentContext())?.namespace ?? 'default';
  }

  get<T>(resource: Resource, namespace: string, name: string): Promise<T | undefined> {
    return this.#request<T>(HttpMethod.GET, pathOf(resource, namespace, name)).catch(unless(404));
  }

  list<T extends KubernetesObject>(resource: Resource, labelSelector = ''): Promise<KubernetesListObject<T>> {
    return this.#request(HttpMethod.GET, `${pathOf(resource)}?${new URLSearchParams({ labelSelector })}`);
  }

  /** Gives nothing if the name is taken, as it is when the reply to an earlier try was lost. */
  create<T extends KubernetesObject>(resource: Resource, object: T): Promise<T | undefined> {
    const path = `${pathOf(resource, object.metadata?.namespace)}?fieldValidation=Strict`;
    return this.#request<T>(HttpMethod.POST, path, object).catch(unless(409));
  }

  /** Throws a `KubeError` with code 409 if the object has changed since it was read. */
  replaceStatus<T extends KubernetesObject>(resource: Resource, object: T): Promise<T> {
    const { namespace, name } = object.metadata!;
    return this.#request(HttpMethod.PUT, `${pathOf(resource, namespace, name)}/status`, object);
  }

  /** Deletes this very object, and not a later one of the same name. */
  async delete(resource: Resource, { metadata }: KubernetesObject): Promise<void> {
    const options = { apiVersion: 'v1', kind: 'DeleteOptions', preconditions: { uid: metadata!.uid } };
    await this.#request(HttpMethod.DELETE, pathOf(resource, metadata!.namespace, metadata!.name), options)
      .catch(unless(404))
      .catch(unless(409));
  }

  async #request<T>(method: HttpMethod, path: string, body?: object): Promise<T> {
    const server = this.config.getCurrentCluster()?.server;
    if (!server) throw new Error('The kubeconfig has no current cluster');
    const request = new RequestContext(server + path, method);
    await this.config.applySecurityAuthentication(request);
    request.setSignal(AbortSignal.timeout(TIMEOUT_MS));
    if (body) {
      request.setHeaderParam('Content-Type', 'application/json');
      request.setBody(JSON.stringify(body));
    }
    const response = await this.#http
      .send(request)
      .toPromise()
      .catch((error) => {
        throw new Error(`cannot reach the cluster at ${server}: ${messageOf(error.cause ?? error)}`);
      });
    const text = await response.body.text();
    if (response.httpStatusCode >= 300) throw new KubeError(response.httpStatusCode, messageIn(text));
    return JSON.parse(text);
  }
}
