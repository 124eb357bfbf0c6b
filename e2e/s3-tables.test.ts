import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inserts, readAll, table, writeAll } from '../test/tables.ts';
import { useLocalBucket } from './services/minio.ts';

test('a filesystem table writes and reads s3:// in each format', async (t) => {
  await useLocalBucket('weir', (stop) => t.after(stop));
  const rows = Array.from({ length: 3000 }, (_, id) => [id, `two\nlines, "${id}"`]);
  for (const format of ['json', 'csv', 'debezium-json']) {
    const notes = table('id INT, note STRING', { connector: 'filesystem', path: `s3a://weir/${format}`, format });
    await writeAll(t, notes.sink().create(), inserts(rows));
    assert.deepEqual((await readAll(t, notes.everyColumn())).records, rows);
  }
});
