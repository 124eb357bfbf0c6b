# Generated from api/ by `npm run generate`.
groups:
  - name: weir
    rules:
      - alert: WeirCheckpointStale
        expr: max by (namespace, streamjob) (weir_alert_measure{alert="CheckpointStale"} >= weir_alert_threshold{alert="CheckpointStale"} or weir_job_alert{alert="CheckpointStale"})
        labels:
          severity: critical
        annotations:
          summary: The job has stopped completing checkpoints
          description: "The time since the last completed checkpoint has reached its threshold in {{ $labels.namespace }}/{{ $labels.streamjob }}. Run: weir doctor {{ $labels.streamjob }} -n {{ $labels.namespace }}"
          runbook: docs/runbook.md#checkpointstale
      - alert: WeirRestartLoop
        expr: max by (namespace, streamjob) (weir_alert_measure{alert="RestartLoop"} >= weir_alert_threshold{alert="RestartLoop"})
        labels:
          severity: critical
        annotations:
          summary: The job keeps restarting
          description: "The number of restarts within the window has reached its threshold in {{ $labels.namespace }}/{{ $labels.streamjob }}. Run: weir doctor {{ $labels.streamjob }} -n {{ $labels.namespace }}"
          runbook: docs/runbook.md#restartloop
      - alert: WeirCheckpointFailed
        expr: max by (namespace, streamjob) (weir_alert_measure{alert="CheckpointFailed"} >= weir_alert_threshold{alert="CheckpointFailed"})
        labels:
          severity: critical
        annotations:
          summary: Checkpoints fail
          description: "The number of failures since the last completed checkpoint has reached its threshold in {{ $labels.namespace }}/{{ $labels.streamjob }}. Run: weir doctor {{ $labels.streamjob }} -n {{ $labels.namespace }}"
          runbook: docs/runbook.md#checkpointfailed
      - alert: WeirCheckpointSlow
        expr: max by (namespace, streamjob) (weir_alert_measure{alert="CheckpointSlow"} >= weir_alert_threshold{alert="CheckpointSlow"})
        labels:
          severity: warning
        annotations:
          summary: Checkpoints are slow
          description: "The duration of the last checkpoint, or of the one in progress has reached its threshold in {{ $labels.namespace }}/{{ $labels.streamjob }}. Run: weir doctor {{ $labels.streamjob }} -n {{ $labels.namespace }}"
          runbook: docs/runbook.md#checkpointslow
      - alert: WeirCheckpointsBackToBack
        expr: max by (namespace, streamjob) (weir_alert_measure{alert="CheckpointsBackToBack"} >= weir_alert_threshold{alert="CheckpointsBackToBack"})
        labels:
          severity: warning
        annotations:
          summary: Checkpoints run back to back
          description: "The number of checkpoints in a row that outlasted the interval has reached its threshold in {{ $labels.namespace }}/{{ $labels.streamjob }}. Run: weir doctor {{ $labels.streamjob }} -n {{ $labels.namespace }}"
          runbook: docs/runbook.md#checkpointsbacktoback
      - alert: WeirAlignmentSlow
        expr: max by (namespace, streamjob) (weir_alert_measure{alert="AlignmentSlow"} >= weir_alert_threshold{alert="AlignmentSlow"})
        labels:
          severity: warning
        annotations:
          summary: Barriers queue behind records
          description: "The alignment time of the last checkpoint has reached its threshold in {{ $labels.namespace }}/{{ $labels.streamjob }}. Run: weir doctor {{ $labels.streamjob }} -n {{ $labels.namespace }}"
          runbook: docs/runbook.md#alignmentslow
      - alert: WeirVolumeFilling
        expr: max by (namespace, streamjob) (weir_alert_measure{alert="VolumeFilling"} >= weir_alert_threshold{alert="VolumeFilling"})
        labels:
          severity: critical
        annotations:
          summary: A state volume is filling up
          description: "The used share of the fullest volume has reached its threshold in {{ $labels.namespace }}/{{ $labels.streamjob }}. Run: weir doctor {{ $labels.streamjob }} -n {{ $labels.namespace }}"
          runbook: docs/runbook.md#volumefilling
      - alert: WeirWatermarkStalled
        expr: max by (namespace, streamjob) (weir_alert_measure{alert="WatermarkStalled"} >= weir_alert_threshold{alert="WatermarkStalled"})
        labels:
          severity: warning
        annotations:
          summary: Event time has stopped, so windows and timers wait
          description: "The time for which a watermark has stood still while records arrived has reached its threshold in {{ $labels.namespace }}/{{ $labels.streamjob }}. Run: weir doctor {{ $labels.streamjob }} -n {{ $labels.namespace }}"
          runbook: docs/runbook.md#watermarkstalled
      - alert: WeirStateGrowing
        expr: max by (namespace, streamjob) (weir_alert_measure{alert="StateGrowing"} >= weir_alert_threshold{alert="StateGrowing"})
        labels:
          severity: warning
        annotations:
          summary: State grows steadily, and nothing clears it
          description: "The steady growth within the window of states that have no TTL or timer has reached its threshold in {{ $labels.namespace }}/{{ $labels.streamjob }}. Run: weir doctor {{ $labels.streamjob }} -n {{ $labels.namespace }}"
          runbook: docs/runbook.md#stategrowing
      - alert: WeirCheckpointSizeSurge
        expr: max by (namespace, streamjob) (weir_alert_measure{alert="CheckpointSizeSurge"} >= weir_alert_threshold{alert="CheckpointSizeSurge"})
        labels:
          severity: warning
        annotations:
          summary: The size of checkpoints has surged
          description: "The size of the last checkpoint over the largest until a window ago has reached its threshold in {{ $labels.namespace }}/{{ $labels.streamjob }}. Run: weir doctor {{ $labels.streamjob }} -n {{ $labels.namespace }}"
          runbook: docs/runbook.md#checkpointsizesurge
