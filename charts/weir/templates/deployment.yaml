{{- $defaults := dict "image" (include "weir.image" .) "imagePullPolicy" .Values.image.pullPolicy }}
{{- with .Values.imagePullSecrets }}{{ $_ := set $defaults "imagePullSecrets" . }}{{ end }}
{{- with .Values.storage }}{{ $_ := set $defaults "storage" . }}{{ end }}
{{- with .Values.job.resources }}{{ $_ := set $defaults "resources" . }}{{ end }}
{{- $settings := dict "lease" (include "weir.name" .) "defaults" $defaults "nodes" .Values.nodes }}
{{- $_ := set $settings "namespaces" .Values.watch.namespaces }}
{{- $_ := set $settings "watchSecrets" .Values.watch.secrets }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "weir.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "weir.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.operator.replicas }}
  selector:
    matchLabels: {{- include "weir.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "weir.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ include "weir.name" . }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.operator.nodeSelector }}
      tolerations: {{ toJson .Values.operator.tolerations }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "weir.selector" . | nindent 14 }}
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: operator
          image: {{ include "weir.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          # By default V8 lets garbage take several times the memory that is in use.
          command: [node, --max-semi-space-size=2, --heap-growing-percent=25, /app/bin/weir.js, operator]
          env:
            - name: WEIR_OPERATOR_SETTINGS
              value: {{ toJson $settings | quote }}
          ports:
            - { name: http, containerPort: 8080 }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson .Values.operator.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
