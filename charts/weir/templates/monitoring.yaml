{{- $monitoring := .Values.monitoring }}
{{- $hasPrometheus := .Capabilities.APIVersions.Has "monitoring.coreos.com/v1" }}
{{- $wanted := dict }}
{{- range $part := list "podMonitor" "prometheusRule" "grafanaDashboard" }}
{{- $value := toString (get $monitoring $part) }}
{{- $_ := set $wanted $part (or (eq $value "true") (and (eq $value "auto") $hasPrometheus)) }}
{{- end }}
{{- $labels := merge (fromYaml (include "weir.labels" .)) $monitoring.labels }}
{{- if $wanted.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name }}-jobs
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $labels }}
spec:
  {{- with .Values.watch.namespaces }}
  namespaceSelector: { matchNames: {{ toJson . }} }
  {{- else }}
  namespaceSelector: { any: true }
  {{- end }}
  # The first pod of a job has the figures of all its workers.
  selector:
    matchLabels: { app.kubernetes.io/managed-by: weir, weir.dev/pod-index: "0" }
  podMetricsEndpoints:
    - port: http
      relabelings:
        - { action: replace, sourceLabels: [__meta_kubernetes_pod_label_weir_dev_job], targetLabel: streamjob }
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "weir.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $labels }}
spec:
  selector:
    matchLabels: {{- include "weir.selector" . | nindent 6 }}
  podMetricsEndpoints:
    # Its series name the namespace of their job.
    - { port: http, honorLabels: true }
{{- end }}
{{- if $wanted.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name }}-alerts
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $labels }}
spec: {{- .Files.Get "monitoring/rules.yaml" | nindent 2 }}
{{- end }}
{{- if $wanted.grafanaDashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-grafana-dashboard
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson (merge (dict "grafana_dashboard" "1") $labels) }}
data:
  weir-jobs.json: {{ .Files.Get "monitoring/dashboard.yaml" | fromYaml | toJson | quote }}
{{- end }}
