# Generated from api/ by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: streamjobs.weir.dev
spec:
  group: weir.dev
  scope: Namespaced
  names:
    kind: StreamJob
    plural: streamjobs
    shortNames:
      - sj
    listKind: StreamJobList
    singular: streamjob
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.parallelism
          statusReplicasPath: .status.parallelism
      additionalPrinterColumns:
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Workers
          type: integer
          jsonPath: .status.parallelism
        - name: Restarts
          type: integer
          jsonPath: .status.restarts
        - name: Checkpoint
          type: date
          jsonPath: .status.lastCheckpoint.time
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: A stateful streaming job, run exactly once.
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 63
            spec:
              type: object
              required:
                - job
              x-kubernetes-validations:
                - rule: "!has(self.maxParallelism) || self.parallelism <= self.maxParallelism"
                  message: parallelism must not exceed maxParallelism
              properties:
                job:
                  type: object
                  x-kubernetes-validations:
                    - rule: "[has(self.code), has(self.sql), has(self.configMap), has(self.url), has(self.path)].exists_one(given, given)"
                      message: needs exactly one of code, sql, configMap, url, path
                  description: The code and its params.
                  properties:
                    code:
                      description: The job itself, in TypeScript or JavaScript.
                      type: string
                      minLength: 1
                    sql:
                      description: The job as a Flink SQL script. Other sources hold SQL if their name ends in .sql.
                      type: string
                      minLength: 1
                    configMap:
                      description: A ConfigMap that holds the job. An edit to it is rolled out as an upgrade.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          description: The ConfigMap's name.
                        key:
                          description: The entry that holds the code. Needed when there are several.
                          type: string
                          maxLength: 253
                          pattern: ^[-._a-zA-Z0-9]+$
                    url:
                      description: An s3:// object that holds the job, read with the storage's endpoint and credentials.
                      type: string
                      pattern: ^s3:\/\/[^/]+\/.+$
                    path:
                      description: A file in the pod. Under weir run it is relative to the manifest.
                      type: string
                      minLength: 1
                    params:
                      description: "What job.param(name) returns: text, or { secretKeyRef: { name, key } } for a value from a Secret."
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                parallelism:
                  default: 1
                  description: The number of workers.
                  type: integer
                  minimum: 1
                  maximum: 32768
                workersPerPod:
                  default: 1
                  description: How many workers share a pod, with its volume and its resources.
                  type: integer
                  minimum: 1
                  maximum: 256
                maxParallelism:
                  description: The number of key groups, which bounds parallelism. The job's first start fixes it.
                  type: integer
                  minimum: 1
                  maximum: 32768
                checkpoint:
                  description: When state is saved and output is committed.
                  type: object
                  properties:
                    interval:
                      description: Time between checkpoints. Output is committed with each.
                      default: 10s
                      title: duration
                      pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                      x-kubernetes-int-or-string: true
                      anyOf:
                        - type: integer
                        - type: string
                    timeout:
                      description: A checkpoint that takes longer has failed.
                      default: 10min
                      title: duration
                      pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                      x-kubernetes-int-or-string: true
                      anyOf:
                        - type: integer
                        - type: string
                    minPause:
                      description: The least time from the end of a checkpoint to the next.
                      default: 0s
                      title: duration
                      pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                      x-kubernetes-int-or-string: true
                      anyOf:
                        - type: integer
                        - type: string
                    tolerableFailures:
                      default: 3
                      description: Failed checkpoints in a row that do not restart the job.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    retained:
                      default: 1
                      description: How many completed checkpoints are kept.
                      type: integer
                      minimum: 1
                      maximum: 2147483647
                    mode:
                      default: exactly-once
                      description: With at-least-once, no input waits for a barrier, and a restart may repeat results.
                      type: string
                      enum:
                        - exactly-once
                        - at-least-once
                    strategy:
                      default: changelog
                      description: "What a checkpoint uploads: the changed entries, RocksDB's new files, or all of the state."
                      type: string
                      enum:
                        - changelog
                        - incremental
                        - full
                    unaligned:
                      default: true
                      description: Whether barriers may overtake queued records, which are then stored with the checkpoint.
                      type: boolean
                    unalignedAfter:
                      description: How long barriers wait in line before they overtake.
                      default: 500ms
                      title: duration
                      pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                      x-kubernetes-int-or-string: true
                      anyOf:
                        - type: integer
                        - type: string
                restart:
                  description: The restart strategy, by Flink's formulas.
                  type: object
                  x-kubernetes-validations:
                    - rule: "!has(self.attempts) || self.strategy in ['fixed-delay', 'exponential-delay']"
                      message: attempts needs the strategy fixed-delay or exponential-delay
                    - rule: "!has(self.delay) || self.strategy in ['fixed-delay', 'failure-rate']"
                      message: delay needs the strategy fixed-delay or failure-rate
                    - rule: "!has(self.maxFailures) || self.strategy in ['failure-rate']"
                      message: maxFailures needs the strategy failure-rate
                    - rule: "!has(self.interval) || self.strategy in ['failure-rate']"
                      message: interval needs the strategy failure-rate
                    - rule: "!has(self.initialDelay) || self.strategy in ['exponential-delay']"
                      message: initialDelay needs the strategy exponential-delay
                    - rule: "!has(self.maxDelay) || self.strategy in ['exponential-delay']"
                      message: maxDelay needs the strategy exponential-delay
                    - rule: "!has(self.multiplier) || self.strategy in ['exponential-delay']"
                      message: multiplier needs the strategy exponential-delay
                    - rule: "!has(self.jitter) || self.strategy in ['exponential-delay']"
                      message: jitter needs the strategy exponential-delay
                    - rule: "!has(self.resetAfter) || self.strategy in ['exponential-delay']"
                      message: resetAfter needs the strategy exponential-delay
                  properties:
                    strategy:
                      default: exponential-delay
                      description: What follows a failure.
                      type: string
                      enum:
                        - exponential-delay
                        - fixed-delay
                        - failure-rate
                        - none
                    attempts:
                      description: "Restarts before the job fails: 1 for fixed-delay and unlimited for exponential-delay, unless given."
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    delay:
                      description: The wait before a restart, for fixed-delay and failure-rate. 1s unless given.
                      title: duration
                      pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                      x-kubernetes-int-or-string: true
                      anyOf:
                        - type: integer
                        - type: string
                    maxFailures:
                      description: Failures that failure-rate allows in an interval. 1 unless given.
                      type: integer
                      minimum: 1
                      maximum: 2147483647
                    interval:
                      description: The span over which failure-rate counts. 1min unless given.
                      title: duration
                      pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                      x-kubernetes-int-or-string: true
                      anyOf:
                        - type: integer
                        - type: string
                    initialDelay:
                      description: The first wait of exponential-delay. 1s unless given.
                      title: duration
                      pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                      x-kubernetes-int-or-string: true
                      anyOf:
                        - type: integer
                        - type: string
                    maxDelay:
                      description: The longest wait of exponential-delay. 1min unless given.
                      title: duration
                      pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                      x-kubernetes-int-or-string: true
                      anyOf:
                        - type: integer
                        - type: string
                    multiplier:
                      description: How exponential-delay grows its wait. 1.5 unless given.
                      type: number
                      minimum: 1
                    jitter:
                      description: The random share of each exponential wait. 0.1 unless given.
                      type: number
                      minimum: 0
                      maximum: 1
                    resetAfter:
                      description: Time without a failure after which exponential-delay starts over. 1h unless given.
                      title: duration
                      pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                      x-kubernetes-int-or-string: true
                      anyOf:
                        - type: integer
                        - type: string
                state:
                  description: Where workers keep state between checkpoints.
                  type: object
                  properties:
                    backend:
                      default: rocksdb
                      description: State on local disk, or all in memory.
                      type: string
                      enum:
                        - rocksdb
                        - hashmap
                    cache:
                      description: Each worker's cache of state entries. Derived from its memory limit unless given.
                      title: size
                      pattern: (?i)^ *[0-9]+(\.[0-9]+)? *(b|bytes|k|kb|ki|kib|kibibytes|m|mb|mi|mib|mebibytes|g|gb|gi|gib|gibibytes|t|tb|ti|tib|tebibytes)? *$
                      x-kubernetes-int-or-string: true
                      anyOf:
                        - type: integer
                        - type: string
                    heap:
                      description: Each worker's JavaScript heap. Derived from its memory limit unless given.
                      title: size
                      pattern: (?i)^ *[0-9]+(\.[0-9]+)? *(b|bytes|k|kb|ki|kib|kibibytes|m|mb|mi|mib|mebibytes|g|gb|gi|gib|gibibytes|t|tb|ti|tib|tebibytes)? *$
                      x-kubernetes-int-or-string: true
                      anyOf:
                        - type: integer
                        - type: string
                    networkBuffers:
                      description: The most that a worker has on its way to others. Derived unless given.
                      title: size
                      pattern: (?i)^ *[0-9]+(\.[0-9]+)? *(b|bytes|k|kb|ki|kib|kibibytes|m|mb|mi|mib|mebibytes|g|gb|gi|gib|gibibytes|t|tb|ti|tib|tebibytes)? *$
                      x-kubernetes-int-or-string: true
                      anyOf:
                        - type: integer
                        - type: string
                    volume:
                      description: A claim for each pod, so that local state outlives the pod. Without it, pods use an emptyDir.
                      type: object
                      required:
                        - size
                      properties:
                        size:
                          title: quantity
                          pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[mkMGTPE]|[eE][0-9]+)?$
                          x-kubernetes-int-or-string: true
                          description: The size of each claim.
                          anyOf:
                            - type: integer
                            - type: string
                        storageClassName:
                          description: The cluster's default class unless given.
                          type: string
                    dataFolders:
                      description: Folders to keep local state in instead of the volume, such as one on each disk. Workers take them in turn.
                      minItems: 1
                      type: array
                      items:
                        type: string
                        pattern: ^\/
                    rocksdb:
                      description: RocksDB's options.
                      type: object
                      properties:
                        blockCache:
                          description: The size of RocksDB's block cache. Derived from the memory limit unless given.
                          title: size
                          pattern: (?i)^ *[0-9]+(\.[0-9]+)? *(b|bytes|k|kb|ki|kib|kibibytes|m|mb|mi|mib|mebibytes|g|gb|gi|gib|gibibytes|t|tb|ti|tib|tebibytes)? *$
                          x-kubernetes-int-or-string: true
                          anyOf:
                            - type: integer
                            - type: string
                        writeBufferSize:
                          description: The size of one memtable. Derived from the memory limit unless given.
                          title: size
                          pattern: (?i)^ *[0-9]+(\.[0-9]+)? *(b|bytes|k|kb|ki|kib|kibibytes|m|mb|mi|mib|mebibytes|g|gb|gi|gib|gibibytes|t|tb|ti|tib|tebibytes)? *$
                          x-kubernetes-int-or-string: true
                          anyOf:
                            - type: integer
                            - type: string
                        writeBufferCount:
                          description: How many memtables there can be before writes wait. Unless given 2, or 3 with writeBufferSize.
                          type: integer
                          minimum: 2
                          maximum: 2147483647
                        totalWriteBufferSize:
                          description: Flushes once all memtables together reach this size.
                          title: size
                          pattern: (?i)^ *[0-9]+(\.[0-9]+)? *(b|bytes|k|kb|ki|kib|kibibytes|m|mb|mi|mib|mebibytes|g|gb|gi|gib|gibibytes|t|tb|ti|tib|tebibytes)? *$
                          x-kubernetes-int-or-string: true
                          anyOf:
                            - type: integer
                            - type: string
                        threads:
                          default: 2
                          description: Threads that flush and compact.
                          type: integer
                          minimum: 1
                          maximum: 2147483647
                        maxOpenFiles:
                          default: -1
                          description: How many files stay open. -1 sets no limit.
                          type: integer
                          minimum: -1
                          maximum: 2147483647
                        bloomFilterBits:
                          default: 10
                          description: Bits of Bloom filter for each key. 0 turns it off.
                          type: number
                          minimum: 0
                          maximum: 100
                        compression:
                          default: lz4
                          description: The codec for all levels.
                          type: string
                          enum:
                            - none
                            - snappy
                            - lz4
                            - zstd
                        blockSize:
                          description: "Not applied, and reported in the log: blocks are 4 KiB."
                          x-kubernetes-int-or-string: true
                          anyOf:
                            - type: integer
                            - type: string
                        writeBuffersToMerge:
                          description: "Not applied, and reported in the log: each memtable is flushed by itself."
                          x-kubernetes-int-or-string: true
                          anyOf:
                            - type: integer
                            - type: string
                        compactionStyle:
                          description: "Not applied, and reported in the log: compaction is levelled."
                          x-kubernetes-int-or-string: true
                          anyOf:
                            - type: integer
                            - type: string
                        targetFileSize:
                          description: "Not applied, and reported in the log: files have RocksDB's default size."
                          x-kubernetes-int-or-string: true
                          anyOf:
                            - type: integer
                            - type: string
                        compressionPerLevel:
                          description: "Not applied, and reported in the log: one codec serves all levels, set by compression."
                          x-kubernetes-int-or-string: true
                          anyOf:
                            - type: integer
                            - type: string
                        highPriorityPoolRatio:
                          description: "Not applied, and reported in the log: the block cache has no priority pool."
                          x-kubernetes-int-or-string: true
                          anyOf:
                            - type: integer
                            - type: string
                storage:
                  description: "Where checkpoints go: below url/namespace/name. The chart's storage unless given."
                  type: object
                  required:
                    - url
                  properties:
                    url:
                      description: s3://bucket/prefix, or file:///folder on a mount that all pods share.
                      type: string
                      pattern: ^(s3:\/\/[^/@:]+(\/.*)?|file:\/\/\/.+)$
                    endpoint:
                      description: The address of an S3-compatible store. AWS unless given.
                      type: string
                      pattern: ^https?:\/\/[^/@]+\/?$
                    region:
                      description: The bucket's region.
                      type: string
                      minLength: 1
                    secretRef:
                      description: A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Without it the pod's own identity is used.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          description: The Secret's name.
                upgrade:
                  description: How a new version takes over. Only a new reset restarts anything.
                  type: object
                  properties:
                    mode:
                      default: savepoint
                      description: Stop the old version with a savepoint, or take over from its last checkpoint. Both keep all state. With stateless, each new revision starts empty.
                      type: string
                      enum:
                        - savepoint
                        - last-state
                        - stateless
                    dropState:
                      description: Uids whose stored state a new version may leave behind.
                      type: array
                      items:
                        type: string
                        minLength: 1
                    reset:
                      description: A new value starts the job again with no state. Each value acts once.
                      title: text or number
                      x-kubernetes-int-or-string: true
                      anyOf:
                        - type: integer
                        - type: string
                    rollback:
                      default: true
                      description: Whether a new version that fails gives way to the last good one.
                      type: boolean
                    probation:
                      description: How long after its first checkpoint a new version can still be rolled back.
                      default: 5min
                      title: duration
                      pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                      x-kubernetes-int-or-string: true
                      anyOf:
                        - type: integer
                        - type: string
                    deadline:
                      description: How long new pods have to get ready, and then again to catch up with the running ones.
                      default: 5min
                      title: duration
                      pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                      x-kubernetes-int-or-string: true
                      anyOf:
                        - type: integer
                        - type: string
                restartNonce:
                  description: A new value launches the job again with its state, also if it has failed or was rolled back.
                  title: text or number
                  x-kubernetes-int-or-string: true
                  anyOf:
                    - type: integer
                    - type: string
                savepoints:
                  description: Portable savepoints on a schedule, below savepoints/scheduled/ in the job's storage.
                  type: object
                  x-kubernetes-validations:
                    - rule: has(self.cron) != has(self.interval)
                      message: needs either cron or interval
                  properties:
                    cron:
                      description: When to take them, in UTC.
                      type: string
                    interval:
                      description: Or the time from the start of one to the next.
                      title: duration
                      pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                      x-kubernetes-int-or-string: true
                      anyOf:
                        - type: integer
                        - type: string
                    retain:
                      description: Which scheduled savepoints are kept. No others are ever deleted.
                      type: object
                      properties:
                        count:
                          default: 10
                          description: How many are kept.
                          type: integer
                          minimum: 1
                          maximum: 100
                        age:
                          description: Older ones are deleted, apart from the newest.
                          title: duration
                          pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                          x-kubernetes-int-or-string: true
                          anyOf:
                            - type: integer
                            - type: string
                autoscale:
                  description: Fits the number of workers to the load, starting from parallelism. It never edits the spec.
                  type: object
                  required:
                    - max
                  x-kubernetes-validations:
                    - rule: self.min <= self.max
                      message: min must not exceed max
                  properties:
                    min:
                      default: 1
                      description: The fewest workers.
                      type: integer
                      minimum: 1
                      maximum: 2147483647
                    max:
                      type: integer
                      minimum: 1
                      maximum: 2147483647
                      description: The most workers.
                    targetUtilisation:
                      default: 0.7
                      description: The share of their time that workers are to be busy.
                      type: number
                      minimum: 0.1
                      maximum: 0.95
                    stabilisation:
                      description: How long the load must call for a change before it is made.
                      default: 5min
                      title: duration
                      pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                      x-kubernetes-int-or-string: true
                      anyOf:
                        - type: integer
                        - type: string
                    adviceOnly:
                      default: false
                      description: Only says in status.autoscale what it would do.
                      type: boolean
                alerts:
                  description: Tunes the alerts, which are all on without it. Editing it restarts nothing.
                  type: object
                  properties:
                    checkpointStale:
                      description: The job has stopped completing checkpoints.
                      type: object
                      properties:
                        enabled:
                          default: true
                          description: Whether it can fire.
                          type: boolean
                        threshold:
                          description: The time since the last completed checkpoint. By default the timeout plus two intervals.
                          title: duration
                          pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                          x-kubernetes-int-or-string: true
                          anyOf:
                            - type: integer
                            - type: string
                    restartLoop:
                      description: The job keeps restarting.
                      type: object
                      properties:
                        enabled:
                          default: true
                          description: Whether it can fire.
                          type: boolean
                        threshold:
                          description: The number of restarts within the window. By default 3.
                          type: integer
                          minimum: 1
                          maximum: 30
                        window:
                          description: How far it looks back. By default 5min.
                          title: duration
                          pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                          x-kubernetes-int-or-string: true
                          anyOf:
                            - type: integer
                            - type: string
                    checkpointFailed:
                      description: Checkpoints fail.
                      type: object
                      properties:
                        enabled:
                          default: true
                          description: Whether it can fire.
                          type: boolean
                        threshold:
                          description: The number of failures since the last completed checkpoint. By default 1.
                          type: integer
                          minimum: 1
                          maximum: 30
                    checkpointSlow:
                      description: Checkpoints are slow.
                      type: object
                      properties:
                        enabled:
                          default: true
                          description: Whether it can fire.
                          type: boolean
                        threshold:
                          description: The duration of the last checkpoint, or of the one in progress. By default half the timeout, up to 2min.
                          title: duration
                          pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                          x-kubernetes-int-or-string: true
                          anyOf:
                            - type: integer
                            - type: string
                    checkpointsBackToBack:
                      description: Checkpoints run back to back.
                      type: object
                      properties:
                        enabled:
                          default: true
                          description: Whether it can fire.
                          type: boolean
                        threshold:
                          description: The number of checkpoints in a row that outlasted the interval. By default 3.
                          type: integer
                          minimum: 1
                          maximum: 30
                    alignmentSlow:
                      description: Barriers queue behind records.
                      type: object
                      properties:
                        enabled:
                          default: true
                          description: Whether it can fire.
                          type: boolean
                        threshold:
                          description: The alignment time of the last checkpoint. By default 30s.
                          title: duration
                          pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                          x-kubernetes-int-or-string: true
                          anyOf:
                            - type: integer
                            - type: string
                    volumeFilling:
                      description: A state volume is filling up.
                      type: object
                      properties:
                        enabled:
                          default: true
                          description: Whether it can fire.
                          type: boolean
                        threshold:
                          description: The used share of the fullest volume. By default 0.85.
                          type: number
                          minimum: 0.01
                          maximum: 1
                    watermarkStalled:
                      description: Event time has stopped, so windows and timers wait.
                      type: object
                      properties:
                        enabled:
                          default: true
                          description: Whether it can fire.
                          type: boolean
                        threshold:
                          description: The time for which a watermark has stood still while records arrived. By default 10min.
                          title: duration
                          pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                          x-kubernetes-int-or-string: true
                          anyOf:
                            - type: integer
                            - type: string
                    stateGrowing:
                      description: State grows steadily, and nothing clears it.
                      type: object
                      properties:
                        enabled:
                          default: true
                          description: Whether it can fire.
                          type: boolean
                        threshold:
                          description: The steady growth within the window of states that have no TTL or timer. By default 1MiB.
                          title: size
                          pattern: (?i)^ *[0-9]+(\.[0-9]+)? *(b|bytes|k|kb|ki|kib|kibibytes|m|mb|mi|mib|mebibytes|g|gb|gi|gib|gibibytes|t|tb|ti|tib|tebibytes)? *$
                          x-kubernetes-int-or-string: true
                          anyOf:
                            - type: integer
                            - type: string
                        window:
                          description: How far it looks back. By default 1h.
                          title: duration
                          pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                          x-kubernetes-int-or-string: true
                          anyOf:
                            - type: integer
                            - type: string
                    checkpointSizeSurge:
                      description: The size of checkpoints has surged.
                      type: object
                      properties:
                        enabled:
                          default: true
                          description: Whether it can fire.
                          type: boolean
                        threshold:
                          description: The size of the last checkpoint over the largest until a window ago. By default 2.
                          type: number
                          minimum: 1.1
                        window:
                          description: How far it looks back. By default 1h.
                          title: duration
                          pattern: (?i)^ *(p[0-9dthms.]+ *|([0-9]+(\.[0-9]+)? *(ns|nano|nanos|nanosecond|nanoseconds|µs|us|micro|micros|microsecond|microseconds|ms|milli|millis|millisecond|milliseconds|s|sec|secs|second|seconds|m|min|mins|minute|minutes|h|hr|hour|hours|d|day|days)? *)+)$
                          x-kubernetes-int-or-string: true
                          anyOf:
                            - type: integer
                            - type: string
                metrics:
                  description: What /metrics has. Editing it restarts nothing.
                  type: object
                  properties:
                    flinkNames:
                      default: false
                      description: Also exports the checkpoint and restart metrics under Flink's names.
                      type: boolean
                deletion:
                  description: What deleting the StreamJob does.
                  type: object
                  properties:
                    state:
                      default: keep
                      description: Whether the checkpoints outlive the StreamJob. Portable savepoints always do.
                      type: string
                      enum:
                        - keep
                        - delete
                fromSavepoint:
                  description: A savepoint to start from, in place of any state that the job has. Each value acts once.
                  type: string
                  minLength: 1
                repairs:
                  description: What weir skip and weir restore ask for. A new id launches the job again, and acts once.
                  maxItems: 20
                  type: array
                  items:
                    type: object
                    required:
                      - id
                    x-kubernetes-validations:
                      - rule: "[has(self.skip), has(self.restore), has(self.skipLostOffsets)].exists_one(given, given)"
                        message: needs exactly one of skip, restore, skipLostOffsets
                    properties:
                      id:
                        type: string
                        minLength: 1
                        maxLength: 64
                        description: A new value makes a new request.
                      skip:
                        description: A record to pass over, once.
                        type: object
                        required:
                          - source
                          - position
                        properties:
                          source:
                            type: string
                            minLength: 1
                            maxLength: 2048
                            description: The source's uid.
                          position:
                            type: string
                            minLength: 1
                            maxLength: 2048
                            description: The record's position, as the job's error gives it.
                      restore:
                        description: The path of a savepoint or a retained checkpoint to go back to.
                        type: string
                        minLength: 1
                        maxLength: 2048
                      skipLostOffsets:
                        description: At the next start, each Kafka partition whose offset is gone carries on from its earliest.
                        type: boolean
                        enum:
                          - true
                suspend:
                  default: false
                  description: Stops the job with a savepoint and removes its pods.
                  type: boolean
                image:
                  description: An image built on Weir's. The operator's own unless given.
                  type: string
                  minLength: 1
                resources:
                  description: Each pod's resources. The chart's job.resources unless given.
                  type: object
                  properties:
                    requests:
                      description: As for any container.
                      type: object
                      additionalProperties:
                        title: quantity
                        pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[mkMGTPE]|[eE][0-9]+)?$
                        x-kubernetes-int-or-string: true
                        anyOf:
                          - type: integer
                          - type: string
                    limits:
                      description: As for any container. Memory sizes the worker's caches.
                      type: object
                      additionalProperties:
                        title: quantity
                        pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[mkMGTPE]|[eE][0-9]+)?$
                        x-kubernetes-int-or-string: true
                        anyOf:
                          - type: integer
                          - type: string
                podTemplate:
                  description: Merged into each pod. Lists of named items merge by name.
                  type: object
                  properties:
                    metadata:
                      description: Labels and annotations.
                      type: object
                      properties:
                        labels:
                          description: Added to each pod.
                          type: object
                          additionalProperties:
                            type: string
                        annotations:
                          description: Added to each pod.
                          type: object
                          additionalProperties:
                            type: string
                    spec:
                      description: Part of a pod spec. The main container is named job.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                flinkConfiguration:
                  description: Flink's keys, flat or nested, in place of the fields that they stand for.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              properties:
                phase:
                  type: string
                  enum:
                    - Pending
                    - Running
                    - Upgrading
                    - RollingBack
                    - Restarting
                    - Suspended
                    - Finished
                    - Failed
                  description: Where the job stands.
                observedGeneration:
                  type: integer
                  description: The generation of the spec that this status is about.
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  description: Ready, UpgradeBlocked, CheckpointsHealthy, StateBounded, and for Argo CD and Flux also Reconciling and Stalled.
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - observedGeneration
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                        title: time
                restarts:
                  type: integer
                  description: Restarts after failures, over all versions of the job.
                problem:
                  description: The latest trouble. The next completed checkpoint clears it.
                  type: object
                  required:
                    - reason
                    - message
                    - time
                    - occurrences
                  properties:
                    reason:
                      type: string
                    message:
                      type: string
                    time:
                      type: string
                      format: date-time
                      title: time
                    occurrences:
                      type: integer
                alerts:
                  description: The alerts that fire.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - message
                      - since
                    properties:
                      name:
                        type: string
                      message:
                        type: string
                      since:
                        type: string
                        format: date-time
                        title: time
                unboundedState:
                  description: Which step of the plan has state without a bound, and what to do.
                  type: string
                nextAttempt:
                  description: When the restart strategy tries again.
                  type: string
                  format: date-time
                  title: time
                lastCheckpoint:
                  description: The newest completed checkpoint.
                  type: object
                  required:
                    - id
                    - time
                    - durationMs
                    - uploadedBytes
                    - fullBytes
                  properties:
                    id:
                      type: integer
                    time:
                      type: string
                      format: date-time
                      title: time
                    durationMs:
                      type: number
                    uploadedBytes:
                      type: integer
                    fullBytes:
                      type: integer
                lastSavepoint:
                  description: The newest savepoint.
                  type: object
                  required:
                    - path
                    - time
                    - checkpointId
                    - requestId
                  properties:
                    path:
                      type: string
                    time:
                      type: string
                      format: date-time
                      title: time
                    checkpointId:
                      type: integer
                    requestId:
                      type: string
                lastRestore:
                  description: The latest restore, and how much of it came from local disk.
                  type: object
                  required:
                    - checkpointId
                    - time
                    - durationMs
                    - localBytes
                    - downloadedBytes
                  properties:
                    checkpointId:
                      type: integer
                    savepoint:
                      type: string
                    time:
                      type: string
                      format: date-time
                      title: time
                    durationMs:
                      type: number
                    localBytes:
                      type: integer
                    downloadedBytes:
                      type: integer
                repair:
                  description: The record that the job fails on, the repairs that it has accepted, and its retained checkpoints.
                  type: object
                  required:
                    - accepted
                    - retained
                  properties:
                    failingRecord:
                      type: object
                      required:
                        - source
                        - position
                      properties:
                        source:
                          type: string
                        position:
                          type: string
                    accepted:
                      type: array
                      items:
                        type: string
                    retained:
                      type: array
                      items:
                        type: object
                        required:
                          - id
                          - time
                          - path
                        properties:
                          id:
                            type: integer
                          time:
                            type: string
                          path:
                            type: string
                lastUpgrade:
                  description: The latest upgrade. It has Succeeded once the new version has completed a checkpoint.
                  type: object
                  required:
                    - outcome
                    - time
                    - fromDeployment
                    - fromRevision
                  properties:
                    outcome:
                      type: string
                      enum:
                        - InProgress
                        - Succeeded
                        - Blocked
                        - RolledBack
                        - Failed
                    time:
                      type: string
                      format: date-time
                      title: time
                    purpose:
                      type: string
                      enum:
                        - Apply
                        - Move
                        - Rescale
                        - Rollback
                    fromDeployment:
                      type: string
                    fromRevision:
                      type: string
                    toRevision:
                      type: string
                    method:
                      type: string
                      enum:
                        - RestoreAhead
                        - StopThenStart
                    fallback:
                      type: string
                      enum:
                        - NoRoom
                        - CatchUpDeadline
                        - NotRunning
                        - OtherState
                    restoredFrom:
                      type: string
                      enum:
                        - savepoint
                        - checkpoint
                        - nothing
                    stoppedAt:
                      type: string
                      format: date-time
                      title: time
                    gapMs:
                      type: integer
                savepoints:
                  description: The scheduled savepoints, oldest first, and the one being taken.
                  type: object
                  required:
                    - scheduledAt
                    - kept
                  properties:
                    scheduledAt:
                      type: string
                      format: date-time
                      title: time
                    inFlight:
                      type: object
                      required:
                        - requestId
                        - path
                      properties:
                        requestId:
                          type: string
                        path:
                          type: string
                    retention:
                      type: object
                      required:
                        - requestId
                        - since
                      properties:
                        requestId:
                          type: string
                        since:
                          type: string
                          format: date-time
                          title: time
                        hasFailed:
                          type: boolean
                    kept:
                      type: array
                      items:
                        type: object
                        required:
                          - path
                          - time
                        properties:
                          path:
                            type: string
                          time:
                            type: string
                            format: date-time
                            title: time
                    problem:
                      type: string
                autoscale:
                  description: How many workers the autoscaler has chosen and recommends, and why.
                  type: object
                  required:
                    - workers
                    - recommended
                    - reason
                    - message
                    - since
                    - isStable
                    - specified
                    - revision
                    - deployment
                  properties:
                    workers:
                      type: integer
                    recommended:
                      type: integer
                    reason:
                      type: string
                      enum:
                        - Measuring
                        - WithinTarget
                        - Overloaded
                        - Underused
                        - AtMaximum
                        - HotKey
                        - StateGrowing
                        - HeldBack
                    message:
                      type: string
                    since:
                      type: string
                      format: date-time
                      title: time
                    isStable:
                      type: boolean
                    specified:
                      type: integer
                    revision:
                      type: string
                    deployment:
                      type: string
                    baseline:
                      type: object
                      required:
                        - secondsPerRecord
                        - stateBytes
                      properties:
                        secondsPerRecord:
                          type: number
                        stateBytes:
                          type: integer
                parallelism:
                  description: The number of workers that the job has.
                  type: integer
                workers:
                  description: The process id of each connected worker, within its pod.
                  type: array
                  items:
                    type: object
                    required:
                      - index
                      - pid
                    properties:
                      index:
                        type: integer
                      pid:
                        type: integer
                deployment:
                  description: The launch that is in charge of the job.
                  type: object
                  required:
                    - id
                    - revision
                    - parallelism
                    - purpose
                    - since
                    - progress
                  properties:
                    id:
                      type: string
                    revision:
                      type: string
                    edition:
                      type: string
                    parallelism:
                      type: integer
                    fromSavepoint:
                      type: string
                    purpose:
                      type: string
                      enum:
                        - Apply
                        - Move
                        - Rescale
                        - Rollback
                    request:
                      type: string
                    since:
                      type: string
                      format: date-time
                      title: time
                    progress:
                      type: string
                      enum:
                        - Authorised
                        - Started
                        - Checkpointed
                        - Finished
                    checkpointedAt:
                      type: string
                      format: date-time
                      title: time
                    predecessor:
                      type: string
                    probation:
                      type: object
                      required:
                        - rollback
                        - ms
                        - deadlineMs
                      properties:
                        rollback:
                          type: boolean
                        ms:
                          type: number
                        deadlineMs:
                          type: number
                    stop:
                      type: object
                      required:
                        - requestId
                        - since
                      properties:
                        requestId:
                          type: string
                        since:
                          type: string
                          format: date-time
                          title: time
                    failedRelaunch:
                      type: object
                      required:
                        - cause
                        - time
                      properties:
                        cause:
                          type: string
                        time:
                          type: string
                          format: date-time
                          title: time
                attempt:
                  description: A launch that is getting ready to take over.
                  type: object
                  required:
                    - id
                    - revision
                    - parallelism
                    - purpose
                    - since
                    - deadlineMs
                    - waitingFor
                  properties:
                    id:
                      type: string
                    revision:
                      type: string
                    edition:
                      type: string
                    parallelism:
                      type: integer
                    fromSavepoint:
                      type: string
                    purpose:
                      type: string
                      enum:
                        - Apply
                        - Move
                        - Rescale
                        - Rollback
                    request:
                      type: string
                    since:
                      type: string
                      format: date-time
                      title: time
                    copyOf:
                      type: string
                    applies:
                      type: object
                      required:
                        - edition
                      properties:
                        edition:
                          type: string
                        reset:
                          type: string
                        restartNonce:
                          type: string
                    resetId:
                      type: string
                    cause:
                      type: string
                    deadlineMs:
                      type: number
                    waitingFor:
                      type: string
                      enum:
                        - Pods
                        - Room
                        - CatchUp
                        - HandOver
                    standbySince:
                      type: string
                      format: date-time
                      title: time
                    aloneSince:
                      type: string
                      format: date-time
                      title: time
                    fallback:
                      type: string
                      enum:
                        - NoRoom
                        - CatchUpDeadline
                        - NotRunning
                        - OtherState
                applied:
                  description: The edition and the one-time requests of the spec that were last acted on.
                  type: object
                  required:
                    - edition
                  properties:
                    edition:
                      type: string
                    reset:
                      type: string
                    restartNonce:
                      type: string
                lastGood:
                  description: The deployment that a rollback would launch a copy of.
                  type: object
                  required:
                    - id
                    - revision
                    - parallelism
                  properties:
                    id:
                      type: string
                    revision:
                      type: string
                    edition:
                      type: string
                    parallelism:
                      type: integer
                blocked:
                  description: A version that could not start, or was rolled back. It is not tried again unasked.
                  type: object
                  required:
                    - generation
                    - reason
                    - message
                  properties:
                    request:
                      type: string
                    generation:
                      type: integer
                    reason:
                      type: string
                    message:
                      type: string
                userStop:
                  description: A stop through Flink's REST path. The job is suspended for as long as the spec has this generation.
                  type: object
                  required:
                    - requestId
                    - generation
                  properties:
                    requestId:
                      type: string
                    drain:
                      type: boolean
                    generation:
                      type: integer
                storageUrl:
                  description: Where the job's checkpoints are.
                  type: string
              default:
                observedGeneration: -1
                conditions: []
