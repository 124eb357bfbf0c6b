import assert from 'node:assert/strict';
import { type TestContext, test } from 'node:test';
import type { FilePosition } from '../runtime/connectors/files/file-cursor.ts';
import { type FilesSourceOptions, files } from '../runtime/connectors/files/index.ts';
import type { FilesTransaction } from '../runtime/connectors/files/output-folder.ts';
import type { SinkContext, SinkWriter } from '../runtime/sdk/connector.ts';
import type { ObjectStore } from '../runtime/storage/object-store.ts';
import { openStore } from '../runtime/storage/open-store.ts';
import { folderWith } from './folder-with.ts';

export const linesOf = (...records: unknown[]) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

/** A folder, local or on S3, and the calls that the runtime would make to the files connector on it. */
export class FilesRig {
  readonly warnings: string[] = [];
  /** As a checkpoint would hold them. */
  readonly positions = new Map<string, FilePosition>();
  readonly store: ObjectStore;
  readonly #t: TestContext;
  readonly #endpoint: string | undefined;

  constructor(t: TestContext, store: ObjectStore, endpoint?: string) {
    this.#t = t;
    this.store = store;
    this.#endpoint = endpoint;
  }

  context(overrides: Partial<SinkContext> = {}): SinkContext {
    return {
      uid: 'out',
      jobName: 'default/job',
      jobId: 'job1',
      workerIndex: 0,
      parallelism: 1,
      epoch: 1,
      slots: 2,
      checkpointIntervalMs: 1000,
      checkpointTimeoutMs: 10_000,
      scratch: folderWith(this.#t),
      log: { info() {}, warn: (message) => this.warnings.push(message) },
      openStore: (url) => openStore({ url, endpoint: this.#endpoint }),
      ...overrides,
    };
  }

  async put(contents: Record<string, string | Buffer>): Promise<void> {
    for (const [key, content] of Object.entries(contents)) await this.store.put(key, Buffer.from(content));
  }

  async open(options: Partial<FilesSourceOptions<unknown>> = {}, overrides: Partial<SinkContext> = {}) {
    const source = files.source({ path: this.store.url, ...options });
    const reader = await source.open({ ...this.context(overrides), restored: new Map(this.positions) });
    const records: unknown[] = [];
    const read = async () => {
      const batches = await reader.read(new Set());
      for (const { split, position, ...batch } of batches ?? []) {
        records.push(...batch.records);
        if (position) this.positions.set(split, position);
        else this.positions.delete(split);
      }
      return batches;
    };
    /** Reads until the condition holds, or else until the input ends. */
    const readUntil = async (done = () => false) => {
      while (!done() && (await read())) this.#t.signal.throwIfAborted();
      return records;
    };
    return { records, read, readUntil };
  }

  async readAll(options: Partial<FilesSourceOptions<unknown>> = {}): Promise<unknown[]> {
    return (await this.open(options)).readUntil();
  }

  /** Writes and prepares one transaction, in a writer of its own. */
  async prepared(records: unknown[], overrides: Partial<SinkContext> = {}) {
    const writer = await files.sink({ path: this.store.url }).open(this.context(overrides));
    return { writer, transaction: await transactionOf(writer, records) };
  }

  async recover(epoch: number, transactions: FilesTransaction[], path = this.store.url): Promise<void> {
    const unused = () => assert.fail('the files sink keeps no backup');
    const pending = transactions.map((transaction) => ({ transaction, fetchBackup: unused, replace: unused }));
    await files.sink({ path }).recover!({ ...this.context({ epoch }), pending, abandoned: [] });
  }

  async names(prefix: '.' | 'part'): Promise<string[]> {
    return (await this.store.list('')).map(({ key }) => key).filter((key) => key.startsWith(prefix));
  }

  /** The visible files' content, in name order. */
  async output(): Promise<string> {
    return (await Promise.all((await this.names('part')).map((name) => this.store.get(name)))).join('');
  }
}

export async function transactionOf(writer: SinkWriter<unknown, FilesTransaction>, records: unknown[]) {
  for (const record of records) writer.write(record, Number.NaN, '+I');
  return (await writer.prepare())!.transaction;
}

const numbers = (count: number) => Array.from({ length: count }, (_, n) => n);

type OpenRig = (t: TestContext) => Promise<FilesRig>;

/** Starts on a file of 50,000 numbers and stops part of the way through. */
async function partlyRead(rig: FilesRig): Promise<unknown[]> {
  await rig.put({ 'a.jsonl': linesOf(...numbers(50_000)) });
  const { records, readUntil } = await rig.open();
  await readUntil(() => records.length > 0);
  assert.ok(records.length < 50_000);
  return records;
}

/** What `files.source` must do in any kind of folder. */
export function testFilesSource(open: OpenRig): void {
  test('announces all visible files, then reads them in name order', async (t) => {
    const rig = await open(t);
    await rig.put({ b: '3\n', 'a/x': '1\n2\n', empty: '', '.c': '9\n', _SUCCESS: '9\n', '_tmp/d': '9\n' });
    const { read, readUntil } = await rig.open();
    const first = (await read())!.map(({ split, status, records }) => `${split} ${status} ${records.length}`);
    assert.deepEqual(first, ['a/x behind 0', 'b behind 0', 'empty behind 0']);
    assert.deepEqual(await readUntil(), [1, 2, 3]);
    assert.deepEqual(await rig.readAll(), [], 'a restored source repeats nothing');
  });

  test('reads a path that names one file, and refuses one that names nothing', async (t) => {
    const rig = await open(t);
    await rig.put({ 'a b.jsonl': '1\n', 'a b.jsonl.old': '2\n' });
    assert.deepEqual(await rig.readAll({ path: `${rig.store.url}/a b.jsonl` }), [1]);
    await assert.rejects(files.source({ path: `${rig.store.url}/typo` }).check!(rig.context()), /typo does not exist/);
  });

  test('carries on from a position, even in a file that was written again with the same start', async (t) => {
    const rig = await open(t);
    const before = await partlyRead(rig);
    await rig.put({ 'a.jsonl': linesOf(...numbers(60_000)) });
    assert.deepEqual([...before, ...(await rig.readAll())], numbers(60_000));
  });

  test('stops at a partly read file that was replaced, shortened or removed', async (t) => {
    const rig = await open(t);
    await partlyRead(rig);
    for (const content of [`9${linesOf(...numbers(50_000)).slice(1)}`, '0\n']) {
      await rig.put({ 'a.jsonl': content, 'b.jsonl': '1\n' });
      await assert.rejects(rig.readAll({ follow: true }), /a\.jsonl was replaced or shortened/);
    }
    await rig.store.delete(['a.jsonl']);
    await assert.rejects(rig.readAll(), /a\.jsonl is gone/);
  });

  test('names a malformed line, and carries on once it is mended', async (t) => {
    const rig = await open(t);
    const start = `\n${linesOf(...numbers(20_000))}`;
    await rig.put({ 'a.jsonl': `${start}{oops\n20001\n` });
    const { records, readUntil } = await rig.open();
    await assert.rejects(readUntil(), /a\.jsonl line 20002: not valid json/);
    await rig.put({ 'a.jsonl': `${start}20000\n20001\n` });
    assert.deepEqual([...records, ...(await rig.readAll())], numbers(20_002));
  });

  test('follows new and replaced files, and forgets finished ones that are gone', async (t) => {
    const rig = await open(t);
    await rig.put({ '.keep': '' });
    const { records, read, readUntil } = await rig.open({ follow: true });
    assert.deepEqual(await read(), []);
    for (const [index, file] of [{ m: '1\n' }, { a: '2\n' }, { m: '3\n' }].entries()) {
      await rig.put(file as Record<string, string>);
      await readUntil(() => records.length > index);
    }
    await rig.store.delete(['m']);
    assert.deepEqual(await readUntil(() => !rig.positions.has('m')), [1, 2, 3]);
    assert.deepEqual([...rig.positions.keys()], ['a']);
    assert.match(rig.warnings.join(), /m was replaced/);
  });
}

/** What `files.sink` must do in any kind of folder. */
export function testFilesSink(open: OpenRig): void {
  test('hides output until its commit, and makes no empty file', async (t) => {
    const rig = await open(t);
    await files.sink({ path: rig.store.url }).check!(rig.context());
    const { writer, transaction } = await rig.prepared([1, { id: 2n ** 64n }]);
    assert.equal(await rig.output(), '');
    assert.equal(await writer.prepare(), undefined);
    await writer.commit!(transaction);
    await writer.commit!(transaction);
    assert.equal(await rig.output(), '1\n{"id":18446744073709551616}\n');
    assert.deepEqual(await rig.names('.'), []);
  });

  test('gives writes made during a prepare to the next transaction', async (t) => {
    const rig = await open(t);
    const writer = await files.sink({ path: rig.store.url }).open(rig.context());
    const transactions = await Promise.all(numbers(12).map((n) => transactionOf(writer, [n])));
    for (const [n, transaction] of transactions.entries()) {
      await writer.commit!(transaction);
      assert.equal(await rig.output(), linesOf(...numbers(n + 1)));
    }
  });

  test('recovers by committing what is pending and deleting only its own earlier leftovers', async (t) => {
    const rig = await open(t);
    const pending = await rig.prepared(['pending'], { epoch: 9 });
    await transactionOf(pending.writer, ['abandoned']);
    const strangers = [{ jobId: 'job2' }, { uid: 'out-1' }, { uid: 'out.0/..' }, { epoch: 11 }];
    const others = await Promise.all(strangers.map((who) => rig.prepared(['later'], who)));
    await rig.recover(10, [pending.transaction]);
    await rig.recover(10, [pending.transaction]);
    assert.equal((await rig.names('.')).length, strangers.length);
    await others.at(-1)!.writer.commit!(others.at(-1)!.transaction);
    assert.equal(await rig.output(), linesOf('pending', 'later'));
    assert.deepEqual(rig.warnings, []);
  });

  test('commits into the old folder when the path has changed', async (t) => {
    const rig = await open(t);
    await rig.recover(2, [(await rig.prepared([1])).transaction], `${rig.store.url}/new`);
    assert.equal(await rig.output(), '1\n');
  });

  test('does not repeat a committed file that was moved away', async (t) => {
    const rig = await open(t);
    const { writer, transaction } = await rig.prepared([1]);
    await writer.commit!(transaction);
    await rig.store.delete(transaction.files);
    await rig.recover(2, [transaction]);
    assert.equal(await rig.output(), '');
    assert.match(rig.warnings.join(), /moved away/);
  });

  test('fails a commit whose hidden file was deleted', async (t) => {
    const rig = await open(t);
    const { writer, transaction } = await rig.prepared([1]);
    await rig.store.delete(await rig.names('.'));
    await assert.rejects(writer.commit!(transaction), /was deleted before it could be committed/);
  });

  test('holds the job back, and splits a large transaction into several files', async (t) => {
    const rig = await open(t);
    const writer = await files.sink({ path: rig.store.url }).open(rig.context());
    const record = 'x'.repeat(5 * 2 ** 20 - 3);
    for (let n = 0; n < 27; n++) {
      writer.write(record, Number.NaN, '+I');
      const holdBack = writer.flush!();
      assert.ok(holdBack);
      await holdBack;
    }
    await writer.commit!(await transactionOf(writer, []));
    const sizes = (await rig.store.list('')).map(({ size }) => size / 2 ** 20);
    assert.deepEqual(sizes, [130, 5]);
  });
}
