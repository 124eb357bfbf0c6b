import assert from 'node:assert/strict';
import { test } from 'node:test';
import { DURATION_PATTERN, parseDuration, parseSize, SIZE_PATTERN } from './units.ts';

const asRegExp = (pattern) => new RegExp(pattern.replace('(?i)', ''), 'i');

const DURATIONS = [
  [250, 250],
  ['250', 250],
  ['10s', 10_000],
  ['10 s', 10_000],
  [' 5MIN ', 300_000],
  ['1.1s', 1100],
  ['1h30m', 5_400_000],
  ['7d', 604_800_000],
  ['500us', 0.5],
  ['PT1M', 60_000],
  ['P1DT0.5S', 86_400_500],
];

const SIZES = [
  [512, 512],
  ['64mb', 64 * 2 ** 20],
  ['256Mi', 256 * 2 ** 20],
  ['1.5 GiB', 1.5 * 2 ** 30],
  ['1t', 2 ** 40],
];

test('durations are read in Flink and Kubernetes spellings, which the CRD accepts too', () => {
  for (const [text, ms] of DURATIONS) {
    assert.equal(parseDuration(text), ms, text);
    assert.match(String(text), asRegExp(DURATION_PATTERN));
  }
});

test('sizes are powers of 1024, in spellings that the CRD accepts too', () => {
  for (const [text, bytes] of SIZES) {
    assert.equal(parseSize(text), bytes, text);
    assert.match(String(text), asRegExp(SIZE_PATTERN));
  }
});

test('anything else is refused with an example', () => {
  for (const text of ['', 'soon', '-1s', -1, '10 parsecs', '1h 30', 'P', Number.NaN, `${'9'.repeat(20)}d`]) {
    assert.throws(() => parseDuration(text), /is not a duration: write one such as/, String(text));
  }
  for (const text of ['', 'big', '-1', '1gb 1mb', '1x']) assert.throws(() => parseSize(text), /is not a size/, text);
  assert.doesNotMatch('10 parsecs', asRegExp(DURATION_PATTERN));
  assert.doesNotMatch('1x', asRegExp(SIZE_PATTERN));
});
