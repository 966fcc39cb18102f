apiVersion: druid-hooks.dev/v1
kind: DruidCluster
metadata: {name: wiki}
spec:
  version: 37.0.0
  zookeeper: {connect: "zk:2181/wiki"}
  metadataStore:
    mysql: {host: mysql, user: druid, passwordFrom: {secretKeyRef: {name: db, key: password}}}
  deepStorage:
    gcs: {bucket: segments, credentialsFrom: {secretKeyRef: {name: gcs, key: key.json}}}
  jars: [{name: mysql.jar, extension: mysql-metadata-storage, image: "drivers:1", path: /mysql.jar}]
  configFiles: {core-site.xml: "<configuration/>"}
  monitoring: {disabled: true}
  restartedAt: earlier
  podTemplate:
    spec:
      tolerations: [{key: druid, operator: Exists}]
