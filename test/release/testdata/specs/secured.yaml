apiVersion: druid-hooks.dev/v1
kind: DruidCluster
metadata: {name: wiki}
spec:
  version: 33.0.0
  tls: {secretName: wiki-tls}
  authentication:
    basic:
      adminPasswordFrom: {secretKeyRef: {name: wiki-passwords, key: admin}}
      internalPasswordFrom: {secretKeyRef: {name: wiki-passwords, key: internal}}
  ingress: {host: druid.example.com, className: nginx, tlsSecretName: druid-example-com}
  networkPolicy:
    clients: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress-nginx}}}]
  logging: {format: json}
  configFilesFrom: [{secret: {name: files}}]
  rules:
    default: [{type: loadForever, tieredReplicants: {_default_tier: 1}}]
  groups:
    coordinator: {}
    overlord: {}
    broker: {}
    router: {}
    historical: {}
    middlemanager: {}
    indexer: {}
