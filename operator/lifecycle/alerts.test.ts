import assert from 'node:assert/strict';
import { test } from 'node:test';
import { conditionOf } from '../../api/status.ts';
import { runningJob } from '../../test/fake-platform.ts';
import { release } from '../../test/manifests.ts';
import { scrapeOfJobs } from './status-metrics.ts';

const verdict = ({ status }, type) => [conditionOf(status, type).status, conditionOf(status, type).reason];
const metricsOf = ({ status }) =>
  scrapeOfJobs([{ metadata: { namespace: 'n', name: 'j' }, status }]).registry.metrics();

test('failure 25: a job that runs but has stopped checkpointing gets a condition, an event and a metric', async () => {
  const platform = await runningJob();
  assert.deepEqual(verdict(platform, 'CheckpointsHealthy'), ['True', 'NoAlert']);
  platform.inCharge.report.alerts = [{ name: 'CheckpointStale', message: 'for 11min' }];
  await platform.run(2);
  assert.equal(platform.status.phase, 'Running');
  assert.deepEqual(verdict(platform, 'CheckpointsHealthy'), ['False', 'CheckpointStale']);
  assert.deepEqual(verdict(platform, 'StateBounded'), ['True', 'NoAlert']);
  assert.match(await metricsOf(platform), /^weir_job_alert\{.*alert="CheckpointStale".*\} 1$/m);

  const { writes } = platform;
  platform.inCharge.report.alerts = [{ name: 'CheckpointStale', message: 'for 12min' }];
  await platform.run(2);
  assert.equal(platform.writes, writes);

  platform.inCharge.report.alerts = [];
  await platform.run(2);
  assert.deepEqual(verdict(platform, 'CheckpointsHealthy'), ['True', 'NoAlert']);
  assert.deepEqual(platform.events.slice(2), ['CheckpointStale', 'AlertCleared']);
  assert.doesNotMatch(await metricsOf(platform), /weir_job_alert/);
});

test('failure 25: the checkpoints of a job that is down age too, against its interval and timeout', async () => {
  const platform = await runningJob('v1', { checkpoint: { interval: '10s', timeout: '100s' } });
  platform.inCharge.step = () => {};
  platform.inCharge.report.phase = 'Starting';
  await platform.run(70);
  assert.deepEqual(verdict(platform, 'CheckpointsHealthy'), ['True', 'NoAlert']);
  await platform.run(50);
  assert.deepEqual(verdict(platform, 'CheckpointsHealthy'), ['False', 'CheckpointStale']);
});

test('the gravest alert is the reason, unknown ones are ignored, and a suspended job has none', async () => {
  const platform = await runningJob();
  platform.inCharge.report.alerts = ['StateGrowing', 'VolumeFilling', 'Made up'].map((name) => ({
    name,
    message: name,
  }));
  await platform.run(2);
  const { reason, message } = conditionOf(platform.status, 'StateBounded');
  assert.deepEqual([reason, message], ['VolumeFilling', 'VolumeFilling. Also firing: StateGrowing']);
  assert.equal(platform.status.alerts.length, 2);
  platform.apply('v1', { suspend: true });
  await platform.run();
  assert.deepEqual(verdict(platform, 'StateBounded'), ['True', 'NoAlert']);
});

test('spec.alerts refuses what no alert takes', () => {
  const tuned = (alerts) => () => release({ alerts });
  assert.throws(tuned({ checkpointSlo: {} }), /spec\.alerts/);
  assert.throws(tuned({ checkpointSlow: { window: '1h' } }), /spec\.alerts\.checkpointSlow/);
  assert.throws(tuned({ volumeFilling: { threshold: 85 } }), /spec\.alerts\.volumeFilling\.threshold/);
  assert.throws(tuned({ stateGrowing: { threshold: 0 } }), /more than 0/);
});
