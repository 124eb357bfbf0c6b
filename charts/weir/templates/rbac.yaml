{{- /* A role and its binding to the operator. It is cluster-wide if it is given no namespace. */}}
{{- define "weir.role" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- /* Releases in other namespaces may have the same name. */}}
{{- $name := printf "%s-%s-%s" .root.Release.Namespace (include "weir.name" .root) .purpose }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "weir.labels" .root | nindent 4 }}
rules: {{- include (print "weir.rules." .purpose) .root | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "weir.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "weir.name" .root }}
    namespace: {{ .root.Release.Namespace }}
{{- end }}

{{- define "weir.rules.jobs" -}}
- apiGroups: [weir.dev]
  resources: [streamjobs, savepoints]
  verbs: [list, watch]
# For its finalizer. It never changes a spec.
- apiGroups: [weir.dev]
  resources: [streamjobs]
  verbs: [patch]
- apiGroups: [weir.dev]
  resources: [streamjobs/status, savepoints/status]
  verbs: [update]
- apiGroups: [""]
  resources: [pods, services, persistentvolumeclaims]
  verbs: [get, list, watch, create, delete]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch, create, delete]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list, watch, create, patch, delete]
# It makes each job's token.
- apiGroups: [""]
  resources: [secrets, events]
  verbs: [create]
{{- if .Values.watch.secrets }}
# It asks for metadata only, but RBAC has no narrower right.
- apiGroups: [""]
  resources: [secrets]
  verbs: [list, watch]
{{- end }}
{{- end }}

{{- define "weir.rules.nodes" -}}
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch]
{{- end }}

{{- define "weir.rules.own" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "weir.name" . }}]
  verbs: [get, update]
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [weir-operator-key]
  verbs: [get]
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "weir.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "weir.labels" . | nindent 4 }}
{{- include "weir.role" (dict "root" . "purpose" "own" "namespace" .Release.Namespace) }}
{{- include "weir.role" (dict "root" . "purpose" "nodes") }}
{{- range .Values.watch.namespaces | default (list "") }}
{{- include "weir.role" (dict "root" $ "purpose" "jobs" "namespace" .) }}
{{- end }}
