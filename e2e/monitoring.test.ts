/** The chart's monitoring, through Helm, promtool and a real Prometheus. */
import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { execa } from 'execa';
import getPort from 'get-port';
import { parseAllDocuments, stringify } from 'yaml';
import { ALERT_NAMES } from '../api/alerts.ts';
import { eventually } from '../test/weir-process.ts';
import { runPatient } from './doctor/patient-run.ts';
import { installPackage } from './services/apt.ts';
import { CLUSTER_PROGRAMS } from './services/minio.ts';

const CHART = join(import.meta.dirname, '../charts/weir');
const WITH_CRDS = ['--api-versions', 'monitoring.coreos.com/v1'];
const FLINK = 'flink_jobmanager_job_';
/** As written for Flink. */
const FLINK_RULES = [
  `${FLINK}lastCheckpointDuration > 120000`,
  `increase(${FLINK}numberOfFailedCheckpoints[10m]) > 0`,
  `${FLINK}lastCheckpointSize / ${FLINK}lastCheckpointSize offset 1h > 2`,
];

const cwd = mkdtempSync(join(tmpdir(), 'weir-monitoring-'));
const write = (name, document) => writeFileSync(join(cwd, name), stringify(document));
const promtool = (...args) => execa('promtool', args, { cwd });

async function render(...args) {
  const { stdout } = await execa(join(CLUSTER_PROGRAMS, 'helm'), ['template', 'weir', CHART, ...args]);
  const documents = parseAllDocuments(stdout).map((document) => document.toJS());
  return documents.filter((document) => /Monitor|Rule|ConfigMap/.test(document?.kind));
}

let rendered = [];
before(async () => {
  if (!existsSync('/usr/bin/promtool')) await installPackage('prometheus');
  rendered = await render(...WITH_CRDS);
  write('rules.yaml', rendered.find(({ kind }) => kind === 'PrometheusRule').spec);
});
after(() => rmSync(cwd, { recursive: true, force: true }));

test('the chart has monitoring only where the CRDs exist or when asked', async () => {
  const kinds = (documents) => documents.map(({ kind }) => kind).sort();
  assert.deepEqual(kinds(await render()), []);
  assert.deepEqual(kinds(rendered), ['ConfigMap', 'PodMonitor', 'PodMonitor', 'PrometheusRule']);
  assert.ok(!kinds(await render(...WITH_CRDS, '--set', 'monitoring.podMonitor=false')).includes('PodMonitor'));
  const asked = await render('--set', 'monitoring.prometheusRule=true,monitoring.labels.release=stack');
  assert.deepEqual([kinds(asked), asked[0].metadata.labels.release], [['PrometheusRule'], 'stack']);
});

test('promtool finds that each rule fires at the threshold, and clears', async () => {
  await promtool('check', 'rules', 'rules.yaml');
  const job = 'namespace="shop",streamjob="totals"';
  const firing = (name, eval_time, fires) => ({
    expr: 'count by (alertname, streamjob) (ALERTS{alertstate="firing"})',
    eval_time,
    exp_samples: fires ? [{ labels: `{alertname="Weir${name}",streamjob="totals"}`, value: 1 }] : [],
  });
  const scenario = (name, input_series) => ({
    interval: '1m',
    input_series,
    promql_expr_test: [firing(name, '1m', false), firing(name, '3m', true), firing(name, '5m', false)],
  });
  const tests = ALERT_NAMES.map((name) =>
    scenario(name, [
      { series: `weir_alert_measure{${job},alert="${name}"}`, values: '0 4 5 5 4 0' },
      { series: `weir_alert_threshold{${job},alert="${name}"}`, values: '5x5' },
    ]),
  );
  const whileDown = [{ series: `weir_job_alert{${job},alert="CheckpointStale"}`, values: '_ _ 1 1 stale' }];
  write('tests.yaml', { rule_files: ['rules.yaml'], tests: [...tests, scenario('CheckpointStale', whileDown)] });
  assert.match((await promtool('test', 'rules', 'tests.yaml')).stdout, /SUCCESS/);
});

test("Prometheus scrapes a leaking job: its alert fires, and the dashboard and Flink's rules find their series", async (t) => {
  const settings = ['alerts.stateGrowing.window=8s', 'metrics.flinkNames=true'].flatMap((field) => [
    '-D',
    `spec.${field}`,
  ]);
  const patient = await runPatient(t, 'leak', ['-p', '2', ...settings]);
  const targets = [{ targets: [`127.0.0.1:${patient.port}`], labels: { namespace: 'default', streamjob: 'patient' } }];
  write('prometheus.yaml', {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: ['rules.yaml'],
    scrape_configs: [{ job_name: 'weir', static_configs: targets }],
  });
  const address = `127.0.0.1:${await getPort({ host: '127.0.0.1' })}`;
  const args = ['--config.file=prometheus.yaml', '--storage.tsdb.path=data', `--web.listen-address=${address}`];
  const server = execa('prometheus', args, { cwd, reject: false });
  t.after(() => server.kill() && server);
  const query = async (expr) => {
    const answer = await (await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query: expr })}`)).json();
    assert.equal(answer.status, 'success', `${expr}: ${answer.error}`);
    return answer.data.result;
  };

  await eventually(t, async () => {
    const alerts = (await query('ALERTS')).map(({ metric }) => [metric.alertname, metric.streamjob]);
    assert.deepEqual(alerts, [['WeirStateGrowing', 'patient']]);
  });
  assert.equal((await query('weir_alert_measure')).length, ALERT_NAMES.length);

  const { panels } = JSON.parse(rendered.find(({ kind }) => kind === 'ConfigMap').data['weir-jobs.json']);
  const empty = [];
  for (const { title, targets } of panels) {
    for (const { expr } of targets) {
      const filled = expr.replaceAll('$namespace', 'default').replaceAll('$streamjob', 'patient');
      if ((await query(filled.replaceAll('$__rate_interval', '1m'))).length === 0) empty.push(title);
    }
  }
  // The job has had no upgrade, and its source cannot tell its lag.
  assert.deepEqual(empty, ['Source lag', 'Gap of the last upgrade']);

  for (const rule of FLINK_RULES) {
    assert.deepEqual(await query(rule), []);
    const [series] = await query(rule.replace(/ > \d+$/, '').replace('1h', '1s'));
    assert.equal(series.metric.job_name, 'patient');
  }

  const input = await (await fetch(`http://127.0.0.1:${patient.port}/metrics`)).text();
  const { stderr } = await execa('promtool', ['check', 'metrics'], { input, reject: false });
  const complaints = stderr.split('\n').filter((line) => line && !line.startsWith(FLINK));
  assert.deepEqual(complaints, []);
});
