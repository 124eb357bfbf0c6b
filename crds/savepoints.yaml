# Generated from api/ by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: savepoints.weir.dev
spec:
  group: weir.dev
  scope: Namespaced
  names:
    kind: Savepoint
    plural: savepoints
    listKind: SavepointList
    singular: savepoint
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Job
          type: string
          jsonPath: .spec.jobName
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Path
          type: string
          jsonPath: .status.path
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: A request for a portable savepoint of a running StreamJob. Deleting it keeps the files.
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - jobName
              x-kubernetes-validations:
                - rule: self == oldSelf
                  message: "cannot change: create another Savepoint"
              properties:
                jobName:
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                  description: The StreamJob, in the same namespace.
                path:
                  description: A new or empty place for it. Below savepoints/ in the job's storage unless given.
                  type: string
                  pattern: ^(s3:\/\/[^/]+\/.+|file:\/\/\/.+)$
            status:
              type: object
              required:
                - phase
              properties:
                phase:
                  type: string
                  enum:
                    - Pending
                    - InProgress
                    - Completed
                    - Failed
                  description: Completed and Failed are final.
                message:
                  description: What it waits for, or why it failed.
                  type: string
                path:
                  description: Where it is, once it is complete. A value for spec.fromSavepoint.
                  type: string
                time:
                  description: When its state was taken.
                  type: string
                  format: date-time
                  title: time
                checkpointId:
                  description: The checkpoint that it holds the state of.
                  type: integer
                bytes:
                  description: Its size.
                  type: integer
