apiVersion: v2
name: weir
description: A Kubernetes operator for stateful streaming jobs in TypeScript
type: application
version: 0.1.0
appVersion: 0.1.0
# The CRD's validation rules are stable from 1.29.
kubeVersion: ">=1.29.0-0"
