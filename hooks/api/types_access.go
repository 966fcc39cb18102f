package api

import networkingv1 "k8s.io/api/networking/v1"

// TLS makes every Druid process serve HTTPS only.
type TLS struct {
	// A Secret with tls.crt, tls.key and ca.crt, as cert-manager writes it. The certificate must name
	// *.<cluster>-headless.<namespace>.svc and the cluster's Services.
	// +required
	SecretName string `json:"secretName"`
}

// ServiceAccountSpec adds to the pods' ServiceAccount, <cluster>-druid.
type ServiceAccountSpec struct {
	// Annotations, such as those that give pods a cloud identity. A pod takes up a new identity when it next starts.
	Annotations map[string]Text `json:"annotations,omitempty"`
}

// ServiceSpec changes a role's client Service.
type ServiceSpec struct {
	// The Service's type. Default: ClusterIP.
	// +kubebuilder:validation:Enum=ClusterIP;NodePort;LoadBalancer
	Type string `json:"type,omitempty"`
	// Annotations, which the Service has from its creation.
	Annotations map[string]Text `json:"annotations,omitempty"`
	// The address ranges that a load balancer admits, such as 10.0.0.0/8. Default: all.
	LoadBalancerSourceRanges []string `json:"loadBalancerSourceRanges,omitempty"`
}

// IngressSpec leads one host name to the Router, or to the Brokers where there is none.
type IngressSpec struct {
	// The host name that clients use.
	// +required
	Host string `json:"host"`
	// The IngressClass. Default: the Kubernetes cluster's.
	ClassName string `json:"className,omitempty"`
	// A Secret with the certificate for that host. Unset serves plain HTTP.
	TLSSecretName string `json:"tlsSecretName,omitempty"`
	// Annotations for the ingress controller.
	Annotations map[string]Text `json:"annotations,omitempty"`
}

// NetworkPolicySpec closes the cluster's pods to all but each other and the peers named here. Outgoing traffic stays open.
type NetworkPolicySpec struct {
	// Leaves the NetworkPolicies out, so that any pod of any namespace can reach every port.
	Disabled bool `json:"disabled,omitempty"`
	// The only callers of the Routers, the Brokers and the roles in spec.services. Default: the pods of the cluster's
	// namespace, which may also call the Coordinators and Overlords, and those to whom a role is exposed.
	Clients []networkingv1.NetworkPolicyPeer `json:"clients,omitempty"`
	// Who may read the metrics. Default: pods of any namespace with the label app.kubernetes.io/name=prometheus.
	Scrapers []networkingv1.NetworkPolicyPeer `json:"scrapers,omitempty"`
}

// Monitoring is how Druid's metrics reach Prometheus.
type Monitoring struct {
	// Leaves out the exporter <cluster>-metrics, and Druid's emitter and monitors.
	Disabled bool `json:"disabled,omitempty"`
}

// Logging is what Druid writes to standard output and to task logs.
type Logging struct {
	// One line of text, or one JSON object, for each event. Default: text.
	// +kubebuilder:validation:Enum=text;json
	Format string `json:"format,omitempty"`
	// The least level that is written: trace, debug, info, warn, error or none. Default: info.
	// +kubebuilder:validation:Enum=trace;debug;info;warn;error;none
	Level string `json:"level,omitempty"`
	// Levels by Java package or class, such as org.apache.druid.sql: debug.
	Loggers map[string]string `json:"loggers,omitempty"`
}
