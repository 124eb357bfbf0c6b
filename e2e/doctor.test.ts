/** `weir doctor` and the alerts, on real runs that each have one fault. */
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { conditionOf } from '../api/status.ts';
import { eventually } from '../test/weir-process.ts';
import { runPatient } from './doctor/patient-run.ts';
import { slowLinkTo } from './doctor/slow-link.ts';
import { startMinio } from './services/minio.ts';

const tune = (path, value) => ['-D', `spec.alerts.${path}=${value}`];
const reasonIs = (type, reason) => (status) => conditionOf(status, type).reason === reason;

async function findings(patient) {
  const { exitCode, stdout, stderr } = await patient.doctor('--json');
  assert.equal(exitCode, 0, stderr);
  return JSON.parse(stdout).findings;
}

/** Waits for the doctor to give this one cause. It must never name another on the way. */
async function diagnosis(t, patient, cause, step) {
  const found = await eventually(t, async () => {
    const all = await findings(patient);
    assert.notEqual(all.length, 0);
    return all;
  });
  assert.deepEqual(
    found.map((finding) => [finding.cause, finding.step]),
    [[cause, step]],
    JSON.stringify(found),
  );
  t.diagnostic((await patient.doctor()).stdout);
  return found[0];
}

async function patientBehindLink(t, args) {
  const minio = await startMinio({ host: '127.0.0.1' });
  await minio.createBucket('streams');
  const link = await slowLinkTo(minio.endpoint);
  t.after(() => Promise.all([link.close(), minio.stop()]));
  const env = {
    AWS_ENDPOINT_URL: link.endpoint,
    AWS_ACCESS_KEY_ID: minio.accessKey,
    AWS_SECRET_ACCESS_KEY: minio.secretKey,
  };
  return { link, patient: await runPatient(t, 'none', ['--storage', 's3://streams/test', ...args], env) };
}

describe('the doctor', { concurrency: 2 }, () => {
  test('finds nothing in a healthy job, whose state with a TTL is still filling', async (t) => {
    const alerts = [
      ...tune('stateGrowing.window', '8s'),
      ...tune('stateGrowing.threshold', '1kb'),
      ...tune('watermarkStalled.threshold', '8s'),
    ];
    const patient = await runPatient(t, 'none', ['-p', '2', ...alerts]);
    assert.deepEqual(await findings(patient), []);
    assert.match((await patient.doctor()).stdout, /found nothing wrong/);
    const status = await patient.status(() => true);
    assert.deepEqual(
      [conditionOf(status, 'CheckpointsHealthy').status, conditionOf(status, 'StateBounded').status],
      ['True', 'True'],
    );
  });

  test('blames an unbounded join, then checkpoints, and advises against more workers', async (t) => {
    const patient = await runPatient(t, 'join', ['-D', 'spec.checkpoint.strategy=full']);
    const { fixes, avoid, evidence } = await diagnosis(t, patient, 'UnboundedJoin', 'enrich');
    assert.match(evidence[0], /^The left side has no TTL/);
    assert.match(fixes[0], /join first.*temporal join/);
    assert.match(fixes[1], /checkpoints.*changelog/);
    assert.match(avoid[0], /^More workers/);
  });

  test('finds a leak, which also raises StateGrowing', async (t) => {
    const patient = await runPatient(t, 'leak', tune('stateGrowing.window', '8s'));
    assert.match((await diagnosis(t, patient, 'StateLeak', 'totals')).summary, /State "total"/);
    await patient.status(reasonIs('StateBounded', 'StateGrowing'));
  });

  test('finds a hot key, and keeps it out of metrics and status', async (t) => {
    const patient = await runPatient(t, 'hot-key', ['-p', '2']);
    assert.match((await diagnosis(t, patient, 'HotKey', 'totals')).summary, /whale/);
    const metrics = await (await fetch(`http://127.0.0.1:${patient.port}/metrics`)).text();
    assert.match(metrics, /weir_key_skew_ratio\{step="totals"\} 1\.[5-9]/);
    assert.doesNotMatch(metrics + JSON.stringify(await patient.status(() => true)), /whale/);
  });

  test('finds a slow sink', async (t) => {
    await diagnosis(t, await runPatient(t, 'slow-sink'), 'SlowSink', 'totals-out');
  });

  test('finds a stalled watermark, which also raises WatermarkStalled', async (t) => {
    const patient = await runPatient(t, 'stalled-watermark', tune('watermarkStalled.threshold', '5s'));
    await diagnosis(t, patient, 'StalledWatermark', 'orders');
    await patient.status(reasonIs('StateBounded', 'WatermarkStalled'));
  });

  test('finds a cache that is too small', async (t) => {
    await diagnosis(t, await runPatient(t, 'small-cache', ['-D', 'spec.state.cache=1Mi']), 'CacheTooSmall', undefined);
  });

  test('finds slow storage, which also raises CheckpointsBackToBack', async (t) => {
    const { link, patient } = await patientBehindLink(t, []);
    link.delayMs = 600;
    await diagnosis(t, patient, 'SlowStorage', undefined);
    await patient.status(reasonIs('CheckpointsHealthy', 'CheckpointsBackToBack'));
    link.delayMs = 0;
    await patient.status(reasonIs('CheckpointsHealthy', 'NoAlert'));
  });

  test('failure 25: uploads that hang without an error raise a condition and a metric, which clear by themselves', async (t) => {
    const { link, patient } = await patientBehindLink(t, tune('checkpointStale.threshold', '8s'));
    link.hangs = true;
    const { phase, restarts } = await patient.status(reasonIs('CheckpointsHealthy', 'CheckpointStale'));
    assert.deepEqual([phase, restarts], ['Running', 0]);
    const metrics = await (await fetch(`http://127.0.0.1:${patient.port}/metrics`)).text();
    assert.ok(Number(/^weir_last_checkpoint_age_seconds (.+)/m.exec(metrics)[1]) >= 8);
    await diagnosis(t, patient, 'SlowStorage', undefined);
    link.hangs = false;
    await patient.status(reasonIs('CheckpointsHealthy', 'NoAlert'));
  });
});
