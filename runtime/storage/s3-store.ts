import { messageOf } from '../../api/errors.ts';
import type { StorageSettings } from '../../api/revision.ts';
import { digestFile } from './digest.ts';
import { hasCode } from './disk.ts';
import { byKey, type FileDigest, type ListedObject, type ObjectStore, StorageError } from './object-store.ts';
import { abortUploads } from './s3-abort.ts';
import { type Patience, S3Bucket, uriEscape } from './s3-bucket.ts';
import { downloadFile, getRange } from './s3-download.ts';
import { uploadFile } from './s3-transfer.ts';
import { type ErrorDocument, escapeXml, S3Refusal } from './s3-transport.ts';

/** A store that has never answered is more likely misnamed than busy. */
const AT_FIRST: Patience = { silenceMs: 5000, retryMs: 2000 };
const ONCE_REACHED: Patience = { silenceMs: 15_000, retryMs: 30_000 };
/** S3's limit for one page of a listing and for one delete. */
const MAX_KEYS = 1000;

interface ListPage {
  Contents?: { Key: string; Size: string; ETag: string }[];
  EncodingType?: string;
  IsTruncated?: string;
  NextContinuationToken?: string;
}

interface DeleteResult {
  Error?: (ErrorDocument & { Key: string })[];
}

function parseEndpoint(endpoint: string): URL {
  const url = URL.parse(endpoint);
  // The text is not repeated, since it may hold a password.
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== `${url.origin}/`) {
    throw new StorageError('the storage endpoint must be http://host[:port] or https://host[:port], and nothing more');
  }
  return url;
}

function refuseFailedKeys({ Error: errors = [] }: DeleteResult): void {
  const failed = errors.filter(({ Code }) => Code !== 'NoSuchKey');
  if (failed.length === 0) return;
  const { Code, Message, Key } = failed[0]!;
  const others = failed.length > 1 ? ` and ${failed.length - 1} more` : '';
  throw new S3Refusal(200, { Code, Message: `${Message} (${Key}${others})` });
}

/** Objects below a prefix of an S3 bucket. */
export class S3Store implements ObjectStore {
  readonly url: string;
  readonly #bucket: S3Bucket;
  /** Empty, or ending in a slash. */
  readonly #prefix: string;
  readonly #patience: Patience;

  static async open(settings: StorageSettings, patience?: Patience): Promise<S3Store> {
    const store = new S3Store(settings, patience);
    await store.#at('open', '', () => store.#page('', { 'max-keys': '1' }));
    return store;
  }

  constructor({ url, endpoint, region }: StorageSettings, patience: Patience = ONCE_REACHED) {
    this.#patience = patience;
    const [name = '', ...folders] = url.slice('s3://'.length).split('/');
    if (!/^[a-z0-9][\w.-]+$/i.test(name)) {
      throw new StorageError('an S3 URL must be s3://bucket/prefix, with no host, port or credentials in it');
    }
    this.#prefix = folders.map((folder) => folder && `${folder}/`).join('');
    this.url = `s3://${name}/${this.#prefix}`.slice(0, -1);
    const place = {
      endpoint: endpoint ? parseEndpoint(endpoint) : undefined,
      region: region || process.env.AWS_REGION || 'us-east-1',
    };
    this.#bucket = new S3Bucket(name, place, AT_FIRST);
  }

  get(key: string): Promise<Buffer | undefined> {
    return this.#at('read', key, async (whole) => {
      try {
        return (await this.#bucket.send({ method: 'GET', key: whole })).body;
      } catch (error) {
        // A bare 404 may come from a proxy, and says nothing about the object.
        if (hasCode(error, 'NoSuchKey')) return undefined;
        throw error;
      }
    });
  }

  async put(key: string, body: Buffer): Promise<void> {
    await this.#at('write', key, (whole) => this.#bucket.send({ method: 'PUT', key: whole, body }));
  }

  async create(key: string, body: Buffer): Promise<boolean> {
    const written = await this.#at('write', key, async (whole) => {
      try {
        return await this.#bucket.send({ method: 'PUT', key: whole, headers: { 'if-none-match': '*' }, body });
      } catch (error) {
        if (error instanceof S3Refusal && error.status === 412) return undefined;
        throw error;
      }
    });
    // What is in the way may be our own earlier attempt, whose reply was lost.
    return written !== undefined || ((await this.get(key))?.equals(body) ?? false);
  }

  upload(key: string, file: string): Promise<FileDigest> {
    return this.#at('write', key, async (whole) => {
      await uploadFile(this.#bucket, whole, file, async () => (await this.stat(key))?.size);
      return digestFile(file);
    });
  }

  download(key: string, file: string): Promise<FileDigest> {
    return this.#at('download', key, (whole) => downloadFile(this.#bucket, whole, file));
  }

  list(prefix: string): Promise<ListedObject[]> {
    return this.#at('list', prefix, async () => (await Array.fromAsync(this.#objects(prefix))).sort(byKey));
  }

  stat(key: string): Promise<ListedObject | undefined> {
    // The reply to a HEAD has no body, so it cannot tell a missing object from a missing bucket.
    return this.#at('read', key, async () => {
      const { value: first } = await this.#objects(key, { 'max-keys': '1' }).next();
      return first?.key === key ? first : undefined;
    });
  }

  read({ key, version }: ListedObject, start: number, length: number): Promise<Buffer> {
    return this.#at('read', key, (whole) => getRange(this.#bucket, whole, { start, length, etag: version }));
  }

  move(from: string, to: string): Promise<boolean> {
    return this.#at('move', from, async (whole) => {
      const headers = { 'x-amz-copy-source': `/${this.#bucket.name}/${whole}`.split('/').map(uriEscape).join('/') };
      try {
        await this.#bucket.sendForXml({ method: 'PUT', key: this.#prefix + to, headers }, 'CopyObjectResult');
      } catch (error) {
        if (hasCode(error, 'NoSuchKey')) return false;
        throw error;
      }
      await this.#bucket.send({ method: 'DELETE', key: whole });
      return true;
    });
  }

  async delete(keys: readonly string[]): Promise<void> {
    for (let start = 0; start < keys.length; start += MAX_KEYS) {
      const objects = keys
        .slice(start, start + MAX_KEYS)
        .map((key) => `<Object><Key>${escapeXml(this.#prefix + key)}</Key></Object>`);
      const body = Buffer.from(`<Delete><Quiet>true</Quiet>${objects.join('')}</Delete>`);
      await this.#at('delete in', '', () =>
        this.#bucket.sendForXml({ method: 'POST', query: { delete: '' }, body }, 'DeleteResult', refuseFailedKeys),
      );
    }
  }

  /** Any page may be empty, as among the delete markers of a bucket with versions. */
  async *#objects(prefix: string, paging = {}): AsyncGenerator<ListedObject, undefined> {
    let page = await this.#page(prefix, paging);
    yield* page.objects;
    while (page.next !== undefined) {
      page = await this.#page(prefix, { ...paging, 'continuation-token': page.next });
      yield* page.objects;
    }
  }

  discardUploads(prefix: string, isAbandoned: (key: string) => boolean): Promise<void> {
    return this.#at('discard uploads in', prefix, (whole) =>
      abortUploads(this.#bucket, whole, (key) => isAbandoned(key.slice(this.#prefix.length))),
    );
  }

  async #page(prefix: string, paging: Record<string, string>): Promise<{ objects: ListedObject[]; next?: string }> {
    const query = { 'list-type': '2', 'encoding-type': 'url', prefix: this.#prefix + prefix, ...paging };
    const page = await this.#bucket.sendForXml<ListPage>({ method: 'GET', query }, 'ListBucketResult');
    const decode = (key: string): string =>
      page.EncodingType === 'url' ? decodeURIComponent(key.replaceAll('+', ' ')) : key;
    const objects = (page.Contents ?? [])
      .map(({ Key, Size, ETag }) => ({
        key: decode(Key).slice(this.#prefix.length),
        size: Number(Size),
        version: ETag,
      }))
      // Consoles make a folder by writing an empty object under its name.
      .filter(({ key }) => key !== '' && !key.endsWith('/'));
    if (page.IsTruncated !== 'true') return { objects };
    if (!page.NextContinuationToken) throw new Error('the listing was cut short, with no token to continue it');
    return { objects, next: page.NextContinuationToken };
  }

  async #at<T>(verb: string, key: string, action: (wholeKey: string) => Promise<T>): Promise<T> {
    try {
      const result = await action(this.#prefix + key);
      this.#bucket.patience = this.#patience;
      return result;
    } catch (cause) {
      const place = `${key ? `${this.url}/${key}` : this.url} at ${this.#bucket.endpoint.origin}`;
      throw new StorageError(`cannot ${verb} ${place}: ${messageOf(cause)}`, { cause });
    }
  }
}
