import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { damage } from '../../test/damage.ts';
import { folderWith } from '../../test/folder-with.ts';
import { ByteReader } from '../codec/bytes.ts';
import { DELETED, readSegment, SegmentWriter } from './segment.ts';

const ALL_GROUPS = { from: 0, to: 2 ** 16 };
const bytes = fc.uint8Array({ maxLength: 200 }).map(Buffer.from);
const entry = fc.record({ group: fc.nat(5), key: bytes, value: fc.option(bytes), flushes: fc.boolean() });
const entries = fc.array(entry, { minLength: 1 });

function write(path, given) {
  rmSync(path, { force: true });
  const writer = new SegmentWriter(path);
  for (const { group, key, value, flushes } of given) {
    const source = new ByteReader(Buffer.concat([Buffer.of(0, group), key, value ?? Buffer.of()]));
    writer.add(source, 0, key.length + 2, value?.length ?? DELETED);
    if (flushes) writer.flush();
  }
  writer.flush();
}

async function read(path, range) {
  const seen = [];
  await readSegment(path, range, ({ bytes }, start, keyLength, valueLength) => {
    const end = start + keyLength;
    assert.ok(valueLength >= DELETED && end + Math.max(valueLength, 0) <= bytes.length, 'an entry lies past the data');
    const value = valueLength === DELETED ? null : bytes.subarray(end, end + valueLength);
    seen.push({ group: bytes[start + 1], key: bytes.subarray(start + 2, end), value });
  });
  return seen;
}

test('a segment gives the entries of the key groups asked for, each group in order', async (t) => {
  const path = join(folderWith(t), 'segment');
  const byGroup = (list) =>
    list.toSorted((a, b) => a.group - b.group).map(({ group, key, value }) => [group, key, value]);
  const property = fc.asyncProperty(entries, fc.nat(6), fc.nat(6), async (given, from, to) => {
    write(path, given);
    const wanted = given.filter(({ group }) => group >= from && group < to);
    assert.deepEqual(byGroup(await read(path, { from, to })), byGroup(wanted));
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a damaged segment is read within its bounds, or refused with a reason', async (t) => {
  const path = join(folderWith(t), 'segment');
  const refusals = new Set();
  const property = fc.asyncProperty(entries, damage, async (given, damaged) => {
    write(path, given);
    writeFileSync(path, damaged(readFileSync(path)));
    await read(path, ALL_GROUPS).catch((error) => {
      const [reason] = /ends too early|is not a segment|has format version|overlong number/.exec(error.message) ?? [];
      if (!reason) throw error;
      refusals.add(reason);
    });
  });
  await fc.assert(property, { seed: 2, numRuns: 1500 });
  assert.ok(refusals.size >= 3, [...refusals].join());
});
