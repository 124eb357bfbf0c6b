import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { ALERT_NAMES, fieldOf } from '../../api/alerts.ts';
import { checkpoint, figures, HOUR, NOW } from '../../test/job-figures.ts';
import { firing, readAlerts } from './alert-measures.ts';

const GB = 2 ** 30;
const fired = (change, settings = undefined) => firing(readAlerts(figures(change), settings)).map(({ name }) => name);
const restarts = (...ages) => ages.map((age) => ({ time: NOW - age, type: 'Restarted' }));
const leak = (share) => ({ bytes: share * GB });

const TROUBLES = {
  CheckpointStale: { checkpoints: { lastCompletedAt: NOW - 620_000 } },
  RestartLoop: { timeline: restarts(200_000, 100_000, 1000) },
  CheckpointFailed: { checkpoints: { failedInARow: 1 } },
  CheckpointSlow: { checkpoints: { history: [{ status: 'InProgress', durationMs: 120_000 }] } },
  CheckpointsBackToBack: { checkpoints: { history: Array(3).fill(checkpoint({ durationMs: 11_000 })) } },
  AlignmentSlow: { checkpoints: { history: [checkpoint({}, { alignmentMs: 30_000 })] } },
  VolumeFilling: { worker: { volumeUsedBytes: 9 } },
  WatermarkStalled: { node: { watermarkStalledMs: 600_000 } },
  StateGrowing: { at: leak },
  CheckpointSizeSurge: { at: (share) => ({ checkpointBytes: share > 0.9 ? 2 * GB : GB }) },
};

for (const name of ALERT_NAMES) {
  test(`${name} fires alone on its trouble, can be tuned or turned off, and has a runbook entry`, () => {
    assert.deepEqual(fired(TROUBLES[name]), [name]);
    assert.deepEqual(fired(TROUBLES[name], { [fieldOf(name)]: { enabled: false } }), []);
    assert.deepEqual(fired(TROUBLES[name], { [fieldOf(name)]: { enabled: true, threshold: 1e15 } }), []);
    assert.ok(readFileSync(new URL('../../docs/runbook.md', import.meta.url), 'utf8').includes(`\n## ${name}\n`));
  });
}

const HARMLESS = {
  'a healthy job': {},
  'a long first restore': { job: { phase: 'Restoring', firstRunAt: undefined }, checkpoints: { lastCompletedAt: 0 } },
  'a job that was resumed after a long break': { ms: 5000, checkpoints: { lastCompletedAt: 0 } },
  'a standby': { job: { phase: 'Standby' }, ...TROUBLES.RestartLoop },
  'restarts that are long past': { timeline: restarts(HOUR, HOUR, HOUR) },
  'the restarts of an earlier version': { timeline: [...restarts(3, 2, 1), { time: NOW, type: 'Upgraded' }] },
  'an idle job': { at: () => ({ records: 0, bytes: GB }) },
  'a job younger than the window': { ms: HOUR / 2, at: leak },
  'keys that fill at random': { at: (share) => ({ bytes: GB * (1 - Math.exp(-2 * share)) }) },
  'a table that has finished loading': { at: (share) => ({ bytes: GB * Math.min(share, 0.9) }) },
  'a table that loads from a backlog': { at: (share) => ({ ...leak(share), backlog: 3e7 - share * 2e7 }) },
  'one burst of new keys': { at: (share) => (share > 0.9 ? { bytes: GB, records: 1e6 } : { records: 0 }) },
  'state with a TTL': { at: leak, state: { ttlMs: 24 * HOUR } },
  'a window that fills': { at: (share) => ({ ...leak(share), timers: 5 }) },
  'state that is cleared now and then': { at: (share) => ({ bytes: GB * ((share * 9.5) % 1) }) },
  'checkpoints that grow evenly from nothing': { ms: 3 * HOUR, at: (share) => ({ checkpointBytes: share * GB }) },
  'small checkpoints that double': { at: (share) => ({ checkpointBytes: share > 0.9 ? 9000 : 1000 }) },
};

for (const [situation, change] of Object.entries(HARMLESS))
  test(`no alert fires on ${situation}`, () => assert.deepEqual(fired(change), []));

test('a leak is steady by the record, however the traffic swings', () => {
  const at = (share) => {
    const records = 1e7 * (share + Math.sin(share * 40) / 50);
    return { records, bytes: records * 100 };
  };
  assert.deepEqual(fired({ at }), ['StateGrowing']);
});
