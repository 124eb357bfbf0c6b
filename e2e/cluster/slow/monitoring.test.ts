import assert from 'node:assert/strict';
import { conditionOf } from '../../../api/status.ts';
import { run } from '../programs.ts';
import { NEW_CODE, scenario } from '../scenario.ts';
import { kubectl, leader, platform, until } from '../stage.ts';

scenario(
  'an alert is tuned without a restart, and the doctor and the operator report on the job',
  async ({ start }) => {
    const { job, first } = await start();
    const reasonIs = (reason) => (status) => conditionOf(status, 'StateBounded').reason === reason;
    await job.undisturbedBy(async () => {
      await job.apply({ alerts: { volumeFilling: { threshold: 0.01 } } });
      await job.when('the alert', reasonIs('VolumeFilling'));
      await until('its event', async () => (await job.events()).some(({ reason }) => reason === 'VolumeFilling'));
    });

    const { stdout } =
      await run`${platform.shell} ${process.execPath} cli/main.ts doctor ${job.name} -n default --json`;
    const report = JSON.parse(stdout);
    assert.deepEqual([report.job.name, report.alerts.map(({ name }) => name)], [job.name, ['VolumeFilling']]);

    await job.apply({ alerts: { volumeFilling: { enabled: false } }, job: { code: NEW_CODE } });
    await job.ready(first.deployment.id);
    await job.when('no alert', reasonIs('NoAlert'));
    const { podIP } = (await kubectl.get('pod', await leader())).status;
    const gap = new RegExp(`^weir_job_last_upgrade_gap_seconds\\{.*streamjob="${job.name}".*\\} \\d`, 'm');
    await until('the gap', async () => gap.test(await (await fetch(`http://${podIP}:8080/metrics`)).text()));
  },
);
