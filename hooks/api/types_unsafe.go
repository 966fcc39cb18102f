package api

// Unsafe is consent to what is otherwise refused. A refusal names the switch that lifts it.
type Unsafe struct {
	// Lets callers from outside Kubernetes reach Druid with no authentication.
	AnonymousExposure bool `json:"anonymousExposure,omitempty"`
	// Lets passwords reach Druid from outside Kubernetes without TLS.
	PlainTextPasswords bool `json:"plainTextPasswords,omitempty"`
	// Fields, spelt as a refusal spells them, whose values look like credentials and are none.
	// +kubebuilder:validation:MaxItems=200
	NotCredentials []string `json:"notCredentials,omitempty"`
	// Consent that concerns what Druid keeps.
	DataConsent `json:",inline"`
}
