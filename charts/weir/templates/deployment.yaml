{{- $defaults := dict "image" (include "weir.image" .) "imagePullPolicy" .Values.image.pullPolicy }}
{{- with .Values.imagePullSecrets }}{{ $_ := set $defaults "imagePullSecrets" . }}{{ end }}
{{- with .Values.storage }}{{ $_ := set $defaults "storage" . }}{{ end }}
{{- with .Values.job.resources }}{{ $_ := set $defaults "resources" . }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "weir.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "weir.labels" . | nindent 4 }}
spec:
  # Jobs keep running while the operator is down, so one is enough.
  replicas: 1
  strategy: { type: Recreate }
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
          command: [node, /app/bin/weir.js, operator]
          env:
            - name: WEIR_JOB_DEFAULTS
              value: {{ toJson $defaults | quote }}
            # The operator creates this Secret at its first start.
            - name: WEIR_OPERATOR_KEY
              valueFrom:
                secretKeyRef: { name: weir-operator-key, key: key, optional: true }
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
