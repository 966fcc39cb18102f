apiVersion: druid-hooks.dev/v1
kind: DruidCluster
metadata: {name: wiki}
spec:
  version: 33.0.0
  size: small
  zookeeper: {replicas: 3}
  metadataStore:
    postgresql: {host: pg-rw, database: druid, user: druid, passwordFrom: {secretKeyRef: {name: pg-app, key: password}}}
  deepStorage:
    s3:
      bucket: segments
      region: eu-west-1
      accessKeyFrom: {secretKeyRef: {name: s3, key: access}}
      secretKeyFrom: {secretKeyRef: {name: s3, key: secret}}
  extensions: [druid-kafka-indexing-service]
  minReplicas: {historical: 2, broker: 2}
  rules:
    default:
      - {type: loadByPeriod, period: P1M, tieredReplicants: {hot: 2}}
      - {type: loadForever, tieredReplicants: {cold: 2}}
    datasources:
      clicks: [{type: loadByPeriod, period: P7D, tieredReplicants: {hot: 1}}, {type: dropForever}]
  groups:
    coordinator: {replicas: 2}
    overlord: {replicas: 2}
    broker: {replicas: 2}
    router: {replicas: 2}
    middlemanager: {replicas: 2, autoscaled: true}
    hot: {role: historical, tier: hot, replicas: 2, resources: {requests: {cpu: "8", memory: 32Gi}}}
    cold: {role: historical, tier: cold, replicas: 2, volumes: {data: {size: 73Gi, storageClassName: standard}}}
