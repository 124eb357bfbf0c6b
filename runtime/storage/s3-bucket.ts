import { hash } from 'node:crypto';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { Client } from 'minio';
import pRetry from 'p-retry';
import { credentialSource, type S3Credentials } from './s3-credentials.ts';
import { bodyOf, type ErrorDocument, parseXml, S3Refusal, transport } from './s3-transport.ts';

export interface S3Request {
  method: 'GET' | 'PUT' | 'POST' | 'DELETE';
  /** The whole key within the bucket. */
  key?: string;
  query?: Record<string, string>;
  headers?: Record<string, string>;
  body?: Buffer;
}

export interface S3Reply {
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface Patience {
  /** How long one attempt may go without a byte moving. */
  silenceMs: number;
  /** How long after the first attempt another may start. */
  retryMs: number;
}

/** Percent-encodes all but the unreserved characters, as request signing demands. */
export function uriEscape(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** Signed requests to one bucket, repeated while their faults may pass. Every request must be safe to repeat. */
export class S3Bucket {
  readonly name: string;
  readonly #customEndpoint: URL | undefined;
  #region: string;
  #credentials: Promise<() => Promise<S3Credentials>> | undefined;
  /** A bucket under Object Lock does. Others are spared it, as it costs more CPU time than the rest of an upload. */
  #demandsMd5 = false;
  patience: Patience;

  constructor(name: string, place: { endpoint: URL | undefined; region: string }, patience: Patience) {
    this.name = name;
    this.#customEndpoint = place.endpoint;
    this.#region = place.region;
    this.patience = patience;
  }

  get endpoint(): URL {
    const domain = this.#region.startsWith('cn-') ? 'amazonaws.com.cn' : 'amazonaws.com';
    return this.#customEndpoint ?? new URL(`https://s3.${this.#region}.${domain}`);
  }

  send(request: S3Request): Promise<S3Reply> {
    return this.receive(request, async (response) => ({ headers: response.headers, body: await bodyOf(response) }));
  }

  /** If `read` rejects, the request is repeated as if it had failed. */
  receive<T>(request: S3Request, read: (response: IncomingMessage) => Promise<T>): Promise<T> {
    return this.#retry(async () => read(await this.#attempt(request)));
  }

  /** Gives the content of the reply's `root` element, after `check` has had its chance to refuse it. */
  sendForXml<T>(request: S3Request, root: string, check?: (result: T) => void): Promise<T> {
    return this.receive(request, async (response) => {
      const document = parseXml<Record<string, unknown>>(await bodyOf(response));
      // A copy or the end of a multipart upload can fail after its status of 200 has been sent.
      if (document.Error) throw new S3Refusal(200, document.Error as ErrorDocument);
      if (!(root in document)) throw new Error(`the reply is not an S3 ${root}`);
      check?.(document[root] as T);
      return document[root] as T;
    });
  }

  #retry<T>(attempt: () => Promise<T>): Promise<T> {
    let signedFor = this.#region;
    let hadMd5 = this.#demandsMd5;
    const shouldRetry = ({ error }: { error: Error }): boolean => {
      if (!(error instanceof S3Refusal)) return true;
      if (!hadMd5 && /Content-MD5/i.test(error.message)) {
        hadMd5 = this.#demandsMd5 = true;
        return true;
      }
      if (!error.region || error.region === signedFor || !/^[\w-]+$/.test(error.region)) return error.isPassing;
      signedFor = this.#region = error.region;
      return true;
    };
    const pace = { retries: Number.POSITIVE_INFINITY, minTimeout: 50, maxTimeout: 2000, randomize: true };
    return pRetry(attempt, { ...pace, maxRetryTime: this.patience.retryMs, shouldRetry });
  }

  async #attempt({
    method,
    key,
    query = {},
    headers = {},
    body = Buffer.alloc(0),
  }: S3Request): Promise<IncomingMessage> {
    const client = await this.#client();
    // Over plain HTTP the signature covers the body. This hashes it off the event loop, which minio would not.
    const sha256 = client.enableSHA256
      ? Buffer.from(await crypto.subtle.digest('SHA-256', body as Buffer<ArrayBuffer>)).toString('hex')
      : '';
    const needsMd5 = 'delete' in query || (this.#demandsMd5 && method === 'PUT');
    const framing = { 'content-length': body.length, ...(needsMd5 && { 'content-md5': hash('md5', body, 'base64') }) };
    const options = {
      method,
      bucketName: this.name,
      objectName: key,
      query: Object.entries(query)
        .map(([name, value]) => `${name}=${uriEscape(value)}`)
        .join('&'),
      headers: method === 'GET' ? headers : { ...headers, ...framing },
    };
    return client.makeRequestStreamAsync(options, body, sha256, [200, 204, 206], this.#region);
  }

  /** A client holds no connection, and a new one has the current credentials and region. */
  async #client(): Promise<Client> {
    this.#credentials ??= credentialSource(this.#region);
    const { accessKeyId, secretAccessKey, sessionToken } = await (await this.#credentials)();
    const { protocol, hostname, port } = this.endpoint;
    const useSSL = protocol === 'https:';
    return new Client({
      endPoint: hostname.replace(/^\[|\]$/g, ''),
      port: Number(port),
      useSSL,
      // A dot would not match Amazon's wildcard certificate, and an old bucket's capitals and underscores fit no host name.
      pathStyle: this.#customEndpoint !== undefined || /[^a-z0-9-]/.test(this.name),
      accessKey: accessKeyId,
      secretKey: secretAccessKey,
      sessionToken,
      transport: transport(useSSL, this.patience.silenceMs),
    });
  }
}
