/** Flink's checkpoints in a bucket, through the file system that its manual recommends for them. */
import { join } from 'node:path';
import { execa } from 'execa';
import type { FlinkSettings } from '../flink.ts';
import { CACHE, ROOT } from '../folders.ts';
import type { Bucket } from './bucket.ts';

const PLUGINS = join(CACHE, 'flink-plugins');
// biome-ignore lint/suspicious/noTemplateCurlyInString: Maven fills it in from pom.xml.
const PRESTO = 'org.apache.flink:flink-s3-fs-presto:${flink.version}';

export async function installS3Plugin(): Promise<void> {
  const maven = execa({ cwd: join(ROOT, 'bench/flink') });
  await maven`mvn -B -q dependency:copy -Dartifact=${PRESTO} -DoutputDirectory=${join(PLUGINS, 's3')}`;
}

export function s3Environment({ environment }: Bucket): string[] {
  return [...environment, `FLINK_PLUGINS_DIR=${PLUGINS}`];
}

export function s3Settings({ url, endpoint, accessKey, secretKey }: Bucket, folder: string): FlinkSettings {
  return {
    'execution.checkpointing.dir': url,
    's3.endpoint': endpoint,
    's3.path-style-access': true,
    's3.access-key': accessKey,
    's3.secret-key': secretKey,
    's3.staging-directory': folder,
    // With these it asks neither the instance's metadata nor STS.
    's3.use-instance-credentials': false,
    'security.delegation.tokens.enabled': false,
    'state.backend.rocksdb.checkpoint.transfer.thread.num': 8,
  };
}
