# The operator's image, which is also that of every job that names none.
image:
  repository: weir
  # The chart's appVersion unless given.
  tag: ""
  pullPolicy: IfNotPresent

# For the operator and for jobs, each in its own namespace.
imagePullSecrets: []

# Where jobs with no spec.storage keep their checkpoints. The Secret is looked up in each job's namespace.
#   url: s3://streams/prod
#   endpoint: http://minio:9000
#   secretRef: { name: s3 }
storage: {}

job:
  # For jobs with no spec.resources. An upgrade needs room for the old and the new pods at once.
  resources:
    requests: { cpu: 100m, memory: 512Mi }
    limits: { memory: 1Gi }

watch:
  # The namespaces whose jobs are run, each with a Role of its own. All of them when empty.
  namespaces: []
  # Rolls a job when one of its Secrets changes. This takes the right to list Secrets, which includes reading them.
  secrets: true

nodes:
  # How long a pod waits for a node that is not ready, before it is replaced elsewhere and downloads its state.
  lossTimeout: 2m
  # How long a drain is held up while a job moves off the node. With 0s, jobs have no disruption budget.
  drainTimeout: 5m

operator:
  # One leads. Jobs keep running with none, but only an operator can move them off a node that has died.
  replicas: 2
  resources:
    requests: { cpu: 50m, memory: 160Mi }
    limits: { memory: 512Mi }
  nodeSelector: {}
  tolerations: []

# Alerts need none of this: they are conditions and events of each job. Each part is true, false, or auto, which
# installs it where the cluster has the Prometheus operator's CRDs.
monitoring:
  podMonitor: auto
  prometheusRule: auto
  # A ConfigMap with the label that Grafana's sidecar looks for.
  grafanaDashboard: auto
  # For all three, such as the label by which your Prometheus selects them.
  labels: {}
