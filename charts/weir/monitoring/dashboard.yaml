# Generated from api/ by `npm run generate`.
uid: weir-jobs
title: Weir jobs
schemaVersion: 39
refresh: 30s
time:
  from: now-6h
  to: now
templating:
  list:
    - name: datasource
      type: datasource
      query: prometheus
    - name: namespace
      type: query
      datasource:
        type: prometheus
        uid: $datasource
      query: label_values(weir_running, namespace)
      refresh: 2
      sort: 1
    - name: streamjob
      type: query
      datasource:
        type: prometheus
        uid: $datasource
      query: label_values(weir_running{namespace="$namespace"}, streamjob)
      refresh: 2
      sort: 1
panels:
  - id: 1
    type: timeseries
    title: Alerts, as a share of their threshold
    datasource:
      type: prometheus
      uid: $datasource
    gridPos:
      x: 0
      "y": 0
      w: 8
      h: 8
    fieldConfig:
      defaults:
        unit: percentunit
      overrides: []
    targets:
      - refId: A
        expr: weir_alert_measure{namespace="$namespace",streamjob="$streamjob"} / weir_alert_threshold{namespace="$namespace",streamjob="$streamjob"}
        legendFormat: "{{alert}}"
  - id: 2
    type: timeseries
    title: Records in
    datasource:
      type: prometheus
      uid: $datasource
    gridPos:
      x: 8
      "y": 0
      w: 8
      h: 8
    fieldConfig:
      defaults:
        unit: cps
      overrides: []
    targets:
      - refId: A
        expr: sum by (step) (rate(weir_records_in_total{namespace="$namespace",streamjob="$streamjob"}[$__rate_interval]))
        legendFormat: "{{step}}"
  - id: 3
    type: timeseries
    title: Records written
    datasource:
      type: prometheus
      uid: $datasource
    gridPos:
      x: 16
      "y": 0
      w: 8
      h: 8
    fieldConfig:
      defaults:
        unit: cps
      overrides: []
    targets:
      - refId: A
        expr: sum by (step) (rate(weir_records_written_total{namespace="$namespace",streamjob="$streamjob"}[$__rate_interval]))
        legendFormat: "{{step}}"
  - id: 4
    type: timeseries
    title: Checkpoint duration by phase
    datasource:
      type: prometheus
      uid: $datasource
    gridPos:
      x: 0
      "y": 8
      w: 8
      h: 8
    fieldConfig:
      defaults:
        unit: s
      overrides: []
    targets:
      - refId: A
        expr: weir_last_checkpoint_phase_seconds{namespace="$namespace",streamjob="$streamjob"}
        legendFormat: "{{phase}}"
  - id: 5
    type: timeseries
    title: Checkpoint size
    datasource:
      type: prometheus
      uid: $datasource
    gridPos:
      x: 8
      "y": 8
      w: 8
      h: 8
    fieldConfig:
      defaults:
        unit: bytes
      overrides: []
    targets:
      - refId: A
        expr: weir_last_checkpoint_full_bytes{namespace="$namespace",streamjob="$streamjob"}
        legendFormat: full
      - refId: B
        expr: weir_last_checkpoint_uploaded_bytes{namespace="$namespace",streamjob="$streamjob"}
        legendFormat: uploaded
  - id: 6
    type: timeseries
    title: Checkpoint age
    datasource:
      type: prometheus
      uid: $datasource
    gridPos:
      x: 16
      "y": 8
      w: 8
      h: 8
    fieldConfig:
      defaults:
        unit: s
      overrides: []
    targets:
      - refId: A
        expr: time() - weir_job_last_checkpoint_timestamp_seconds{namespace="$namespace",streamjob="$streamjob"}
        legendFormat: age
  - id: 7
    type: timeseries
    title: Failures
    datasource:
      type: prometheus
      uid: $datasource
    gridPos:
      x: 0
      "y": 16
      w: 8
      h: 8
    fieldConfig:
      defaults:
        unit: short
      overrides: []
    targets:
      - refId: A
        expr: weir_checkpoints_failed_total{namespace="$namespace",streamjob="$streamjob"}
        legendFormat: checkpoints
      - refId: B
        expr: weir_restarts_total{namespace="$namespace",streamjob="$streamjob"}
        legendFormat: restarts
  - id: 8
    type: timeseries
    title: State
    datasource:
      type: prometheus
      uid: $datasource
    gridPos:
      x: 8
      "y": 16
      w: 8
      h: 8
    fieldConfig:
      defaults:
        unit: bytes
      overrides: []
    targets:
      - refId: A
        expr: weir_state_bytes{namespace="$namespace",streamjob="$streamjob"}
        legendFormat: "{{step}}: {{state}}"
  - id: 9
    type: timeseries
    title: State entries and timers
    datasource:
      type: prometheus
      uid: $datasource
    gridPos:
      x: 16
      "y": 16
      w: 8
      h: 8
    fieldConfig:
      defaults:
        unit: short
      overrides: []
    targets:
      - refId: A
        expr: weir_state_entries{namespace="$namespace",streamjob="$streamjob"}
        legendFormat: "{{step}}: {{state}}"
  - id: 10
    type: timeseries
    title: Busy
    datasource:
      type: prometheus
      uid: $datasource
    gridPos:
      x: 0
      "y": 24
      w: 8
      h: 8
    fieldConfig:
      defaults:
        unit: percentunit
      overrides: []
    targets:
      - refId: A
        expr: max by (step) (rate(weir_step_busy_seconds_total{namespace="$namespace",streamjob="$streamjob"}[$__rate_interval]))
        legendFormat: "{{step}}"
  - id: 11
    type: timeseries
    title: Back-pressured
    datasource:
      type: prometheus
      uid: $datasource
    gridPos:
      x: 8
      "y": 24
      w: 8
      h: 8
    fieldConfig:
      defaults:
        unit: percentunit
      overrides: []
    targets:
      - refId: A
        expr: max by (step) (rate(weir_step_back_pressured_seconds_total{namespace="$namespace",streamjob="$streamjob"}[$__rate_interval]))
        legendFormat: "{{step}}"
  - id: 12
    type: timeseries
    title: Source lag
    datasource:
      type: prometheus
      uid: $datasource
    gridPos:
      x: 16
      "y": 24
      w: 8
      h: 8
    fieldConfig:
      defaults:
        unit: short
      overrides: []
    targets:
      - refId: A
        expr: weir_source_lag_records{namespace="$namespace",streamjob="$streamjob"}
        legendFormat: "{{step}}"
  - id: 13
    type: timeseries
    title: Watermark lag
    datasource:
      type: prometheus
      uid: $datasource
    gridPos:
      x: 0
      "y": 32
      w: 8
      h: 8
    fieldConfig:
      defaults:
        unit: s
      overrides: []
    targets:
      - refId: A
        expr: weir_watermark_lag_seconds{namespace="$namespace",streamjob="$streamjob"}
        legendFormat: "{{step}}"
  - id: 14
    type: timeseries
    title: Late records
    datasource:
      type: prometheus
      uid: $datasource
    gridPos:
      x: 8
      "y": 32
      w: 8
      h: 8
    fieldConfig:
      defaults:
        unit: cps
      overrides: []
    targets:
      - refId: A
        expr: sum by (step) (rate(weir_late_records_total{namespace="$namespace",streamjob="$streamjob"}[$__rate_interval]))
        legendFormat: "{{step}}"
  - id: 15
    type: timeseries
    title: Cache misses
    datasource:
      type: prometheus
      uid: $datasource
    gridPos:
      x: 16
      "y": 32
      w: 8
      h: 8
    fieldConfig:
      defaults:
        unit: percentunit
      overrides: []
    targets:
      - refId: A
        expr: rate(weir_state_cache_misses_total{namespace="$namespace",streamjob="$streamjob"}[$__rate_interval]) / rate(weir_state_reads_total{namespace="$namespace",streamjob="$streamjob"}[$__rate_interval])
        legendFormat: worker {{worker}}
  - id: 16
    type: timeseries
    title: Memory
    datasource:
      type: prometheus
      uid: $datasource
    gridPos:
      x: 0
      "y": 40
      w: 8
      h: 8
    fieldConfig:
      defaults:
        unit: bytes
      overrides: []
    targets:
      - refId: A
        expr: weir_resident_memory_bytes{namespace="$namespace",streamjob="$streamjob"}
        legendFormat: worker {{worker}}
  - id: 17
    type: timeseries
    title: Volume
    datasource:
      type: prometheus
      uid: $datasource
    gridPos:
      x: 8
      "y": 40
      w: 8
      h: 8
    fieldConfig:
      defaults:
        unit: percentunit
      overrides: []
    targets:
      - refId: A
        expr: weir_volume_used_bytes{namespace="$namespace",streamjob="$streamjob"} / weir_volume_size_bytes{namespace="$namespace",streamjob="$streamjob"}
        legendFormat: worker {{worker}}
  - id: 18
    type: timeseries
    title: Gap of the last upgrade
    datasource:
      type: prometheus
      uid: $datasource
    gridPos:
      x: 16
      "y": 40
      w: 8
      h: 8
    fieldConfig:
      defaults:
        unit: s
      overrides: []
    targets:
      - refId: A
        expr: weir_job_last_upgrade_gap_seconds{namespace="$namespace",streamjob="$streamjob"}
        legendFormat: gap
