import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkpoint, figures, NOW } from '../../../test/job-figures.ts';
import { diagnose } from './diagnose.ts';

const leak = (share) => ({ bytes: share * 2 ** 40 });
const thrashing = { cacheBytes: 10, stateReadsPerSecond: 1000, cacheReloadShare: 0.5 };
const history = (phases, change = {}) => ({ history: Array(3).fill(checkpoint(change, phases)) });
const keys = (...shares) => ({ records: 1e6, hotKeys: shares.map((share) => ({ key: 'k', share, worker: 0 })) });

const CASES = {
  'a healthy job': [{}, []],
  'a job that has only just started': [{ ms: 3000, worker: thrashing }, []],
  'a join whose huge checkpoints run back to back': [
    {
      at: leak,
      state: { name: 'left rows of join' },
      worker: thrashing,
      checkpoints: history(
        { prepareMs: 400_000, alignmentMs: 300_000 },
        { durationMs: 700_000, uploadedBytes: 2 ** 40 },
      ),
    },
    ['UnboundedJoin'],
  ],
  'a leak that has outgrown the cache': [{ at: leak, worker: thrashing }, ['StateLeak']],
  'bounded state that has outgrown the cache': [{ worker: thrashing }, ['CacheTooSmall']],
  'state that grows behind a stalled watermark': [
    { at: (share) => ({ ...leak(share), timers: 9 }), node: { watermarkStalledMs: 60_000 } },
    ['StalledWatermark'],
  ],
  'a stalled watermark that nothing waits for': [{ node: { watermarkStalledMs: 60_000 } }, []],
  'slow commits': [{ checkpoints: history({ commitMs: 5000 }) }, ['SlowSink']],
  'slow commits on slow storage': [{ checkpoints: history({ commitMs: 5000, recordMs: 5000 }) }, ['SlowStorage']],
  'one slow write': [{ checkpoints: { history: [checkpoint(), checkpoint({}, { recordMs: 9000 })] } }, []],
  'a key that stands out': [{ job: { parallelism: 2 }, node: { ...keys(0.8, 0.01), skew: 1.8 } }, ['HotKey']],
  'three keys on workers with time to spare': [
    { job: { parallelism: 2 }, node: { ...keys(0.34, 0.33, 0.33), skew: 1.33 } },
    [],
  ],
  'a busy job that falls behind': [{ worker: { busy: 1 }, at: (share) => ({ backlog: share * 1e8 }) }, ['SlowStep']],
  'a busy job that catches up': [{ worker: { busy: 1 }, at: (share) => ({ backlog: (1 - share) * 1e8 }) }, []],
  'a job that is down': [
    {
      job: { phase: 'Restarting' },
      exceptions: [{ time: NOW, reason: 'WorkerFailed', message: 'no', occurrences: 2 }],
    },
    ['Failing'],
  ],
};

for (const [situation, [change, causes]] of Object.entries(CASES)) {
  test(`the doctor finds ${causes.join(', ') || 'nothing'} in ${situation}`, () => {
    const findings = diagnose(figures(change));
    assert.deepEqual(
      findings.map(({ cause }) => cause),
      causes,
    );
    assert.doesNotMatch(JSON.stringify(findings), /NaN|undefined/);
  });
}
