import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inserts, readAll, table, writeAll } from '../test/tables.ts';
import { installMinio, startMinio } from './services/minio.ts';

test('a filesystem table writes and reads s3:// in each format', async (t) => {
  await installMinio();
  const minio = await startMinio({ host: '127.0.0.1' });
  t.after(() => minio.stop());
  await minio.createBucket('weir');
  Object.assign(process.env, {
    AWS_ENDPOINT_URL: minio.endpoint,
    AWS_ACCESS_KEY_ID: minio.accessKey,
    AWS_SECRET_ACCESS_KEY: minio.secretKey,
  });
  delete process.env.AWS_SESSION_TOKEN;
  const rows = Array.from({ length: 3000 }, (_, id) => [id, `two\nlines, "${id}"`]);
  for (const format of ['json', 'csv', 'debezium-json']) {
    const notes = table('id INT, note STRING', { connector: 'filesystem', path: `s3a://weir/${format}`, format });
    await writeAll(t, notes.sink().create(), inserts(rows));
    assert.deepEqual((await readAll(t, notes.everyColumn())).records, rows);
  }
});
