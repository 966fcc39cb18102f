apiVersion: metacontroller.k8s.io/v1alpha1
kind: CompositeController
metadata:
  name: druid-hooks
  labels:
    app.kubernetes.io/name: druid-hooks
spec:
  generateSelector: true
  parentResource:
    apiVersion: druid-hooks.dev/v1
    resource: druidclusters
    # Writing the status need not cause another sync.
    ignoreStatusChanges: true
  # Claims are never children, so no answer can delete one.
  childResources:
    - {apiVersion: apps/v1, resource: statefulsets, updateStrategy: {method: InPlace}}
    - {apiVersion: apps/v1, resource: deployments, updateStrategy: {method: InPlace}}
    - {apiVersion: v1, resource: services, updateStrategy: {method: InPlace}}
    - {apiVersion: v1, resource: configmaps, updateStrategy: {method: InPlace}}
    - {apiVersion: v1, resource: serviceaccounts, updateStrategy: {method: InPlace}}
    - {apiVersion: policy/v1, resource: poddisruptionbudgets, updateStrategy: {method: InPlace}}
    - {apiVersion: networking.k8s.io/v1, resource: networkpolicies, updateStrategy: {method: InPlace}}
    - {apiVersion: networking.k8s.io/v1, resource: ingresses, updateStrategy: {method: InPlace}}
    # A task's objects are named after their contents, and never updated.
    - {apiVersion: batch/v1, resource: jobs, updateStrategy: {method: OnDelete}}
    - {apiVersion: rbac.authorization.k8s.io/v1, resource: roles, updateStrategy: {method: OnDelete}}
    - {apiVersion: rbac.authorization.k8s.io/v1, resource: rolebindings, updateStrategy: {method: OnDelete}}
  hooks:
    sync:
      version: v2
      webhook:
        url: http://druid-hooks.druid-hooks.svc:8080/sync
        timeout: 30s
        responseUnMarshallMode: strict
    finalize:
      version: v2
      webhook:
        url: http://druid-hooks.druid-hooks.svc:8080/finalize
        timeout: 30s
        responseUnMarshallMode: strict
    customize:
      version: v2
      webhook:
        url: http://druid-hooks.druid-hooks.svc:8080/customize
        timeout: 30s
        responseUnMarshallMode: strict
