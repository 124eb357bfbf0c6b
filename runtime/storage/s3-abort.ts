import type { S3Bucket } from './s3-bucket.ts';
import { S3Refusal } from './s3-transport.ts';

interface OpenUploads {
  Upload?: { Key: string; UploadId: string }[];
}

/** The upload may have ended meanwhile, and a job need not have the right to list or abort uploads. */
function ignoreRefusal(error: unknown): undefined {
  if (!(error instanceof S3Refusal) || error.isPassing) throw error;
}

/** Looks at the first 1,000 open multipart uploads. Their parts are paid for, though no listing of objects shows them. */
export async function abortUploads(
  bucket: S3Bucket,
  prefix: string,
  isAbandoned: (key: string) => boolean,
): Promise<void> {
  // MinIO takes a prefix for a whole key.
  const query = { uploads: '', ...(bucket.endpoint.hostname.includes('.amazonaws.com') && { prefix }) };
  const open = await bucket
    .sendForXml<OpenUploads>({ method: 'GET', query }, 'ListMultipartUploadsResult')
    .catch(ignoreRefusal);
  for (const { Key: key, UploadId: uploadId } of open?.Upload ?? []) {
    if (key.startsWith(prefix) && isAbandoned(key))
      await bucket.send({ method: 'DELETE', key, query: { uploadId } }).catch(ignoreRefusal);
  }
}
