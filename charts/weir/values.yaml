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

operator:
  resources:
    requests: { cpu: 50m, memory: 160Mi }
    limits: { memory: 512Mi }
  nodeSelector: {}
  tolerations: []
