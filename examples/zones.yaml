# A tier of Historicals in each of three zones, and a copy of every segment in each.
# A rollout tries a change on one pod, and then restarts a whole zone at once.
# It needs a Secret pg-app with the key password, and an identity that may use the bucket.
apiVersion: druid-hooks.dev/v1
kind: DruidCluster
metadata:
  name: wiki
spec:
  version: 33.0.0
  size: small
  zookeeper: {replicas: 3}
  metadataStore:
    postgresql:
      host: pg-rw
      database: druid
      user: druid
      passwordFrom: {secretKeyRef: {name: pg-app, key: password}}
  deepStorage:
    s3: {bucket: segments, prefix: wiki, region: eu-west-1}
  rules:
    default:
      - {type: loadForever, tieredReplicants: {zone-a: 1, zone-b: 1, zone-c: 1}}
  groups:
    coordinator: {replicas: 2}
    broker: {replicas: 3}
    router: {replicas: 2}
    middlemanager: {replicas: 2}
    zone-a:
      role: historical
      tier: zone-a
      replicas: 20
      rollout: &whole-zone {maxUnavailable: 100%, minReadySeconds: 5}
      podTemplate: {spec: {nodeSelector: {topology.kubernetes.io/zone: eu-west-1a}}}
    zone-b:
      role: historical
      tier: zone-b
      replicas: 20
      rollout: *whole-zone
      podTemplate: {spec: {nodeSelector: {topology.kubernetes.io/zone: eu-west-1b}}}
    zone-c:
      role: historical
      tier: zone-c
      replicas: 20
      rollout: *whole-zone
      podTemplate: {spec: {nodeSelector: {topology.kubernetes.io/zone: eu-west-1c}}}
