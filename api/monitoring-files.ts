/** The chart's Prometheus rules and Grafana dashboard. */
import { ALERT_NAMES, ALERTS, type AlertName } from './alerts.ts';

/** The job applies `spec.alerts`, so one rule serves every job with that job's own threshold. */
function rule(name: AlertName): object {
  const { severity, summary, measure } = ALERTS[name];
  const fires = `weir_alert_measure{alert="${name}"} >= weir_alert_threshold{alert="${name}"}`;
  // A job that is down cannot say that its checkpoints are stale, but its operator does.
  const operatorSays = name === 'CheckpointStale' ? ` or weir_job_alert{alert="${name}"}` : '';
  return {
    alert: `Weir${name}`,
    expr: `max by (namespace, streamjob) (${fires}${operatorSays})`,
    labels: { severity },
    annotations: {
      summary,
      description: `${measure} has reached its threshold in {{ $labels.namespace }}/{{ $labels.streamjob }}. Run: weir doctor {{ $labels.streamjob }} -n {{ $labels.namespace }}`,
      runbook: `docs/runbook.md#${name.toLowerCase()}`,
    },
  };
}

export function prometheusRules(): object {
  return { groups: [{ name: 'weir', rules: ALERT_NAMES.map(rule) }] };
}

const JOB = '{namespace="$namespace",streamjob="$streamjob"}';
const rate = (metric: string): string => `rate(${metric}${JOB}[$__rate_interval])`;

/** Each query is followed by its legend. */
const PANELS: [title: string, unit: string, queries: [expr: string, legend: string][]][] = [
  [
    'Alerts, as a share of their threshold',
    'percentunit',
    [[`weir_alert_measure${JOB} / weir_alert_threshold${JOB}`, '{{alert}}']],
  ],
  ['Records in', 'cps', [[`sum by (step) (${rate('weir_records_in_total')})`, '{{step}}']]],
  ['Records written', 'cps', [[`sum by (step) (${rate('weir_records_written_total')})`, '{{step}}']]],
  ['Checkpoint duration by phase', 's', [[`weir_last_checkpoint_phase_seconds${JOB}`, '{{phase}}']]],
  [
    'Checkpoint size',
    'bytes',
    [
      [`weir_last_checkpoint_full_bytes${JOB}`, 'full'],
      [`weir_last_checkpoint_uploaded_bytes${JOB}`, 'uploaded'],
    ],
  ],
  ['Checkpoint age', 's', [[`time() - weir_job_last_checkpoint_timestamp_seconds${JOB}`, 'age']]],
  [
    'Failures',
    'short',
    [
      [`weir_checkpoints_failed_total${JOB}`, 'checkpoints'],
      [`weir_restarts_total${JOB}`, 'restarts'],
    ],
  ],
  ['State', 'bytes', [[`weir_state_bytes${JOB}`, '{{step}}: {{state}}']]],
  ['State entries and timers', 'short', [[`weir_state_entries${JOB}`, '{{step}}: {{state}}']]],
  ['Busy', 'percentunit', [[`max by (step) (${rate('weir_step_busy_seconds_total')})`, '{{step}}']]],
  [
    'Back-pressured',
    'percentunit',
    [[`max by (step) (${rate('weir_step_back_pressured_seconds_total')})`, '{{step}}']],
  ],
  ['Source lag', 'short', [[`weir_source_lag_records${JOB}`, '{{step}}']]],
  ['Watermark lag', 's', [[`weir_watermark_lag_seconds${JOB}`, '{{step}}']]],
  ['Late records', 'cps', [[`sum by (step) (${rate('weir_late_records_total')})`, '{{step}}']]],
  [
    'Cache misses',
    'percentunit',
    [[`${rate('weir_state_cache_misses_total')} / ${rate('weir_state_reads_total')}`, 'worker {{worker}}']],
  ],
  ['Memory', 'bytes', [[`weir_resident_memory_bytes${JOB}`, 'worker {{worker}}']]],
  ['Volume', 'percentunit', [[`weir_volume_used_bytes${JOB} / weir_volume_size_bytes${JOB}`, 'worker {{worker}}']]],
  ['Gap of the last upgrade', 's', [[`weir_job_last_upgrade_gap_seconds${JOB}`, 'gap']]],
];

export function grafanaDashboard(): object {
  const datasource = { type: 'prometheus', uid: '$datasource' };
  const variable = (name: string, query: string): object => ({
    name,
    type: 'query',
    datasource,
    query,
    refresh: 2,
    sort: 1,
  });
  return {
    uid: 'weir-jobs',
    title: 'Weir jobs',
    schemaVersion: 39,
    refresh: '30s',
    time: { from: 'now-6h', to: 'now' },
    templating: {
      list: [
        { name: 'datasource', type: 'datasource', query: 'prometheus' },
        variable('namespace', 'label_values(weir_running, namespace)'),
        variable('streamjob', 'label_values(weir_running{namespace="$namespace"}, streamjob)'),
      ],
    },
    panels: PANELS.map(([title, unit, queries], index) => ({
      id: index + 1,
      type: 'timeseries',
      title,
      datasource,
      gridPos: { x: (index % 3) * 8, y: Math.floor(index / 3) * 8, w: 8, h: 8 },
      fieldConfig: { defaults: { unit }, overrides: [] },
      targets: queries.map(([expr, legendFormat], position) => ({ refId: 'AB'[position], expr, legendFormat })),
    })),
  };
}
