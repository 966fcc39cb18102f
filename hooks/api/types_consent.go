package api

// DataConsent is the part of Unsafe that concerns stored data. Consent to a one-time
// event names the value that it covers, so it does not cover the next one.
type DataConsent struct {
	// The version to go back to, where that is more than one major version below the one that runs.
	Downgrade string `json:"downgrade,omitempty"`
}
