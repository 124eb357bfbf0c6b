import http, { type IncomingMessage, type RequestOptions } from 'node:http';
import https from 'node:https';
import { XMLParser } from 'fast-xml-parser';
import type { ClientOptions } from 'minio';

const LISTS = new Set(['ListBucketResult.Contents', 'DeleteResult.Error', 'ListMultipartUploadsResult.Upload']);
const PASSING_STATUSES = new Set([408, 429, 499]);
const PASSING_CODES = new Set([
  'BadDigest',
  'ConditionalRequestConflict',
  'ExpiredToken',
  'IncompleteBody',
  'InternalError',
  'KMS.ThrottlingException',
  'OperationAborted',
  'RequestTimeout',
  'ServiceUnavailable',
  'SlowDown',
  'ThrottlingException',
]);

// Values stay text, or the key 007 would be read as 7.
const parser = new XMLParser({ parseTagValue: false, htmlEntities: true, isArray: (_, path) => LISTS.has(`${path}`) });

export function parseXml<T>(body: Buffer): T {
  return parser.parse(body);
}

export function escapeXml(text: string): string {
  return text.replace(/[<>&\r\n]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

export interface ErrorDocument {
  Code?: string;
  Message?: string;
  Region?: string;
}

/** The server's answer that it did not do what was asked. */
export class S3Refusal extends Error {
  readonly status: number;
  readonly code: string | undefined;
  /** Where the bucket really is, when the server says so. */
  readonly region: string | undefined;

  constructor(status: number, { Code, Message, Region }: ErrorDocument) {
    super([Code ?? `HTTP ${status}`, Message].filter(Boolean).join(': '));
    this.status = status;
    this.code = Code;
    this.region = Region;
  }

  get isPassing(): boolean {
    const { status, code = '' } = this;
    return (status >= 500 && status !== 501) || PASSING_STATUSES.has(status) || PASSING_CODES.has(code);
  }
}

export async function bodyOf(response: IncomingMessage): Promise<Buffer> {
  return Buffer.concat(await response.toArray());
}

async function refusalOf(response: IncomingMessage): Promise<S3Refusal> {
  const body = await bodyOf(response);
  const document = body.includes('<Error') ? parseXml<{ Error?: ErrorDocument }>(body).Error : undefined;
  const Region = response.headers['x-amz-bucket-region'] as string | undefined;
  return new S3Refusal(response.statusCode!, { Region, ...document });
}

/**
 * HTTP for minio, with a deadline on silence. It also turns every refusal into an `S3Refusal`, because minio would drop
 * the status of some, and the cause and the connection of the others.
 */
export function transport(secure: boolean, silenceMs: number): ClientOptions['transport'] {
  const request = (options: RequestOptions, accept: (response: IncomingMessage) => void): http.ClientRequest => {
    let incoming: IncomingMessage | undefined;
    const outgoing = (secure ? https : http).request({ ...options, timeout: silenceMs }, (response) => {
      incoming = response;
      const fail = (error: unknown): boolean => outgoing.emit('error', error);
      if (response.statusCode! < 300) accept(response);
      else refusalOf(response).then(fail, fail);
    });
    return outgoing.on('timeout', () => (incoming ?? outgoing).destroy(new Error(`no answer for ${silenceMs} ms`)));
  };
  return { request } as ClientOptions['transport'];
}
