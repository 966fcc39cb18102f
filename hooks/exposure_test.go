package hooks_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
)

const exposedRouter = "services: {router: {type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.0/24]}}, " +
	"ingress: {host: a.example, tlsSecretName: a}"

func (a answer) policies() map[string]*networkingv1.NetworkPolicy {
	return childrenOf[networkingv1.NetworkPolicy](a, "NetworkPolicy")
}

func (a answer) assertRouterExposed(want bool) {
	a.t.Helper()
	assert.Equal(a.t, want, childrenOf[corev1.Service](a, "Service")["wiki-router"].Spec.Type == corev1.ServiceTypeLoadBalancer)
	assert.Equal(a.t, want, a.has("Ingress"))
	assert.Equal(a.t, want, a.policies()["wiki-exposed-router"] != nil)
	assert.Equal(a.t, want, a.policies()["wiki-exposed-ingress"] != nil)
	assert.NotNil(a.t, a.policies()["wiki-members"])
}

func TestARefusedExposureKeepsItsCallersWhileTheRestCloses(t *testing.T) {
	f := running(t, exposedRouter+", networkPolicy: {disabled: true}, unsafe: {anonymousExposure: true}")
	f.edit("networkPolicy: null, unsafe: null")
	a := f.settle()
	require.Len(t, a.Faults, 2)
	a.assertRouterExposed(true)
	assert.Empty(t, a.policies()["wiki-exposed-router"].Spec.Ingress[0].From, "the kept Service hides its callers' addresses")
}

func TestNothingIsExposedToPodsThatAskForNoPassword(t *testing.T) {
	const passwords = "tls: {secretName: s}, authentication: {basic: {" +
		"adminPasswordFrom: {secretKeyRef: {name: p, key: a}}, internalPasswordFrom: {secretKeyRef: {name: p, key: i}}}}"
	for name, test := range map[string]struct {
		edit    string
		exposed bool
	}{
		"without consent":                 {"size: micro", false},
		"with passwords that need a stop": {passwords, false},
		"until the stop is over":          {passwords + ", stopped: true", true},
		"until the user's own chain is rolled out": {
			"properties: {druid.auth.authenticatorChain: [ldap]}, unsafe: {plainTextPasswords: true}", true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := running(t, "")
			f.edit(exposedRouter + ", " + test.edit)
			f.step().assertRouterExposed(false)
			f.step().assertRouterExposed(false)
			f.settle().assertRouterExposed(test.exposed)
		})
	}
}
