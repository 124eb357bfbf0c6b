import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { formatTimestamp, parseTimestamp } from './temporal-text.ts';
import { findTimeZone, timeZoneOf } from './time-zone.ts';

const SEEDED = { seed: 19_700_101, numRuns: 2000 };
const between = (from, to) => fc.date({ min: new Date(from), max: new Date(to), noInvalidDate: true });

test('timestamps are spelled and read as Date does it', async () => {
  const property = fc.property(between('0000-01-01', '9999-12-31'), (date) => {
    const text = date.toISOString().slice(0, -1);
    assert.equal(formatTimestamp(date.getTime(), 3, 3, 'T'), text);
    assert.equal(parseTimestamp(text, 3, 'T'), date.getTime());
    assert.equal(formatTimestamp(parseTimestamp(`${text}000001`, 9, 'T'), 9, 'shortest', 'T'), `${text}000001`);
  });
  await fc.assert(property, SEEDED);
});

test('a zone shows the local time that Intl does', async () => {
  for (const timeZone of ['Europe/Paris', 'Australia/Lord_Howe', 'America/St_Johns']) {
    const format = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'medium' });
    const property = fc.property(between('1900-01-01', '2040-01-01'), (date) => {
      assert.equal(formatTimestamp(timeZoneOf(timeZone).toLocal(date.getTime()), 0), format.format(date));
    });
    await fc.assert(property, SEEDED);
  }
});

test('a skipped local time moves on, and one that comes twice is the earlier', () => {
  const instant = (local) => new Date(timeZoneOf('Europe/Paris').toInstant(Date.parse(`${local}Z`))).toISOString();
  assert.equal(instant('2024-03-31T02:30'), '2024-03-31T01:30:00.000Z');
  assert.equal(instant('2024-10-27T02:30'), '2024-10-27T00:30:00.000Z');
  assert.equal(instant('2024-10-27T03:00'), '2024-10-27T02:00:00.000Z');
  assert.equal(findTimeZone('Europe/Pariss'), undefined);
});
