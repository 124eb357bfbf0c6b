import { join } from 'node:path';
import { installMinio, startMinio } from '../../e2e/services/minio.ts';

const NAME = 'checkpoints';

/** A bucket of a MinIO server on loopback, which shares the engine's cores. */
export interface Bucket extends AsyncDisposable {
  url: string;
  endpoint: string;
  accessKey: string;
  secretKey: string;
  /** Put before a command, it gives that the keys, and keeps it from looking for others. */
  environment: string[];
}

export async function startBucket(folder: string): Promise<Bucket> {
  await installMinio();
  const { endpoint, accessKey, secretKey, createBucket, stop } = await startMinio({
    host: '127.0.0.1',
    directory: join(folder, 'minio'),
  });
  await createBucket(NAME);
  const environment = [
    ...['env', '-u', 'AWS_SESSION_TOKEN', 'AWS_EC2_METADATA_DISABLED=true', `AWS_ENDPOINT_URL=${endpoint}`],
    ...[`AWS_ACCESS_KEY_ID=${accessKey}`, `AWS_SECRET_ACCESS_KEY=${secretKey}`],
  ];
  return { url: `s3://${NAME}/steady`, endpoint, accessKey, secretKey, environment, [Symbol.asyncDispose]: stop };
}
