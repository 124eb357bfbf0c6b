import pRetry, { AbortError } from 'p-retry';
import { messageOf } from '../../../api/errors.ts';

export interface RegistryOptions {
  /** The schema registry, `http://` or `https://`. */
  url: string;
  username?: string;
  password?: string;
  /** A bearer token, in place of a user. */
  token?: string;
}

const REQUEST_TIMEOUT_MS = 10_000;
const RETRY_MS = 30_000;

/** The fault of the messages that name the schema, and not of the registry or the job. */
export class UnusableSchema extends Error {}

/** The two calls of Confluent's schema registry that reading and writing need. */
export class Registry {
  /** Without credentials. */
  readonly #base: string;
  readonly #headers: Record<string, string> = { 'content-type': 'application/vnd.schemaregistry.v1+json' };

  constructor(options: RegistryOptions) {
    const url = new URL(options.url);
    const { username = decodeURIComponent(url.username), password = decodeURIComponent(url.password), token } = options;
    this.#base = url.origin + url.pathname.replace(/\/$/, '');
    if (token) this.#headers.authorization = `Bearer ${token}`;
    else if (username)
      this.#headers.authorization = `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
  }

  /** The schema with an id, after those that it refers to. */
  async schemas(id: number): Promise<unknown[]> {
    const found = new Map<string, unknown>();
    const visit = async (path: string): Promise<void> => {
      if (found.has(path)) return;
      const {
        schema,
        schemaType = 'AVRO',
        references = [],
      } = await this.#call<StoredSchema>(`give schema ${id}`, path);
      if (schemaType !== 'AVRO') throw new UnusableSchema(`schema ${id} is ${schemaType}, not Avro`);
      for (const { subject, version } of references) await visit(`${versionsOf(subject)}/${Number(version)}`);
      found.set(path, JSON.parse(schema));
    };
    await visit(`/schemas/ids/${id}`);
    return [...found.values()];
  }

  /** Gives the schema's id, which it has already if it was registered before. */
  async register(subject: string, schema: unknown): Promise<number> {
    const body = JSON.stringify({ schema: JSON.stringify(schema) });
    return (await this.#call<{ id: number }>(`register a schema for ${subject}`, versionsOf(subject), body)).id;
  }

  async #call<Answer>(action: string, path: string, body?: string): Promise<Answer> {
    const attempt = async (): Promise<Answer> => {
      const request = { method: body ? 'POST' : 'GET', headers: this.#headers, body };
      const response = await fetch(this.#base + path, { ...request, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
      if (response.ok) return (await response.json()) as Answer;
      const problem = new (response.status === 404 ? UnusableSchema : Error)(
        `HTTP ${response.status} ${(await response.text()).slice(0, 500)}`,
      );
      throw response.status >= 500 || response.status === 429 ? problem : new AbortError(problem);
    };
    try {
      return await pRetry(attempt, {
        retries: Number.POSITIVE_INFINITY,
        maxRetryTime: RETRY_MS,
        minTimeout: 100,
        maxTimeout: 2000,
      });
    } catch (cause) {
      const message = `the schema registry at ${this.#base} did not ${action}: ${messageOf((cause as Error).cause ?? cause)}`;
      throw new (cause instanceof UnusableSchema ? UnusableSchema : Error)(message, { cause });
    }
  }
}

interface StoredSchema {
  schema: string;
  schemaType?: string;
  references?: { subject: string; version: number }[];
}

function versionsOf(subject: string): string {
  return `/subjects/${encodeURIComponent(subject)}/versions`;
}
