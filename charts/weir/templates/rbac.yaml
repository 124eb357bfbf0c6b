apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "weir.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "weir.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "weir.name" . }}
  labels: {{- include "weir.labels" . | nindent 4 }}
rules:
  - apiGroups: [weir.dev]
    resources: [streamjobs]
    verbs: [list, watch]
  - apiGroups: [weir.dev]
    resources: [streamjobs/status]
    verbs: [update]
  - apiGroups: [""]
    resources: [pods, services, persistentvolumeclaims]
    verbs: [list, watch, create, delete]
  # get is for spec.job.configMap.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, delete]
  # It makes each job's token, and can read no Secret.
  - apiGroups: [""]
    resources: [secrets, events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "weir.name" . }}
  labels: {{- include "weir.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "weir.name" . }}
subjects:
  - kind: ServiceAccount
    name: {{ include "weir.name" . }}
    namespace: {{ .Release.Namespace }}
