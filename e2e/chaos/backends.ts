import { Client } from 'minio';
import type { Services } from '../cluster/services.ts';

export const BUCKET = 'weir';
export const JOB_PREFIX = 'jobs/default/orders/';
export const SUMS_PREFIX = 'sums/';

/** The broker and the bucket, as the checks see them. */
export class Backends {
  readonly brokers: string;
  readonly minio: Services['minio'];
  readonly bucket: Client;

  constructor({ brokers, minio }: Services) {
    const { hostname, port } = new URL(minio.endpoint);
    this.brokers = brokers;
    this.minio = minio;
    this.bucket = new Client({ ...minio, endPoint: hostname, port: Number(port), useSSL: false });
  }

  /** What job.ts needs to find them. */
  get params(): Record<string, string> {
    return { brokers: this.brokers, sums: `s3://${BUCKET}/${SUMS_PREFIX}` };
  }

  objects(prefix: string): Promise<{ name: string; size: number }[]> {
    return this.bucket.listObjectsV2(BUCKET, prefix, true).toArray();
  }

  async read(key: string): Promise<string> {
    return Buffer.concat(await (await this.bucket.getObject(BUCKET, key)).toArray()).toString();
  }
}
