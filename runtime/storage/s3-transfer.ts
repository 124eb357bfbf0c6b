import pLimit from 'p-limit';
import { hasCode, readRange, withFile } from './disk.ts';
import type { S3Bucket } from './s3-bucket.ts';
import { escapeXml } from './s3-transport.ts';

export const PART_BYTES = 8 * 2 ** 20;
const MAX_PARTS = 10_000;

/** Bounds the memory of all of this process's transfers together. */
export const withPartSlot = pLimit(6);

/** Runs `transfer` for the parts from `first` on. After a failure it starts no more, and waits for the rest to end. */
export async function eachPart(
  first: number,
  count: number,
  transfer: (index: number) => Promise<void>,
): Promise<void> {
  let next = first;
  const failures: unknown[] = [];
  // Each lane queues for one part at a time, so a small file never waits behind the whole of a large one.
  const lane = async (): Promise<void> => {
    while (next < count && failures.length === 0) {
      await withPartSlot(transfer, next++).catch((error) => failures.push(error));
    }
  };
  await Promise.all(Array.from({ length: withPartSlot.concurrency }, lane));
  if (failures.length > 0) throw failures[0];
}

/** `storedSize` settles whether an upload was completed by a request whose reply was lost. */
export function uploadFile(
  bucket: S3Bucket,
  key: string,
  path: string,
  storedSize: () => Promise<number | undefined>,
): Promise<void> {
  return withFile(path, 'r', async (file) => {
    const { size } = await file.stat();
    if (size <= PART_BYTES) {
      await withPartSlot(async () => bucket.send({ method: 'PUT', key, body: await readRange(file, 0, size) }));
      return;
    }
    const { UploadId: uploadId } = await bucket.sendForXml<{ UploadId: string }>(
      { method: 'POST', key, query: { uploads: '' } },
      'InitiateMultipartUploadResult',
    );
    try {
      const partBytes = Math.max(PART_BYTES, Math.ceil(size / MAX_PARTS));
      const parts: string[] = [];
      await eachPart(0, Math.ceil(size / partBytes), async (index) => {
        const start = index * partBytes;
        const body = await readRange(file, start, Math.min(partBytes, size - start));
        const partNumber = String(index + 1);
        const { headers } = await bucket.send({ method: 'PUT', key, query: { partNumber, uploadId }, body });
        parts[index] = `<Part><PartNumber>${partNumber}</PartNumber><ETag>${escapeXml(headers.etag!)}</ETag></Part>`;
      });
      const body = Buffer.from(`<CompleteMultipartUpload>${parts.join('')}</CompleteMultipartUpload>`);
      await bucket
        .sendForXml({ method: 'POST', key, query: { uploadId }, body }, 'CompleteMultipartUploadResult')
        .catch(async (error) => {
          if (!hasCode(error, 'NoSuchUpload') || (await storedSize()) !== size) throw error;
        });
    } catch (error) {
      // The first failure is the one to report. Parts that stay behind are for a later epoch to discard.
      await bucket.send({ method: 'DELETE', key, query: { uploadId } }).catch(() => {});
      throw error;
    }
  });
}
