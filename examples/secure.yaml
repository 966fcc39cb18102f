# TLS, passwords and named clients, in the namespace analytics. The stores are the ones for trying out.
# It needs cert-manager with a CA Issuer named druid-ca, and a Secret wiki-passwords with the keys admin and internal.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: wiki-tls
  namespace: analytics
spec:
  secretName: wiki-tls
  issuerRef: {name: druid-ca}
  dnsNames:
    - "*.wiki-headless.analytics.svc"
    - wiki-router.analytics.svc
    - wiki-broker.analytics.svc
    - wiki-coordinator.analytics.svc
    - wiki-overlord.analytics.svc
    - wiki-metrics.analytics.svc
    - druid.example.com
---
apiVersion: druid-hooks.dev/v1
kind: DruidCluster
metadata:
  name: wiki
  namespace: analytics
spec:
  version: 33.0.0
  tls: {secretName: wiki-tls}
  authentication:
    basic:
      adminPasswordFrom: {secretKeyRef: {name: wiki-passwords, key: admin}}
      internalPasswordFrom: {secretKeyRef: {name: wiki-passwords, key: internal}}
  ingress:
    host: druid.example.com
    className: nginx
    tlsSecretName: druid-example-com
    annotations: {nginx.ingress.kubernetes.io/backend-protocol: HTTPS}
  networkPolicy:
    clients:
      - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress-nginx}}
      - podSelector: {matchLabels: {app.kubernetes.io/name: superset}}
  logging: {format: json}
