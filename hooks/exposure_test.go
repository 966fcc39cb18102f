package hooks_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"druid-hooks.dev/druid-hooks/test/fixture"
)

const exposedRouter = "services: {router: {type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.0/24]}}, " +
	"ingress: {host: a.example, tlsSecretName: a}"

func policies(a fixture.Answer) map[string]*networkingv1.NetworkPolicy {
	return fixture.ChildrenOf[networkingv1.NetworkPolicy](a, "NetworkPolicy")
}

func assertRouterExposed(t *testing.T, a fixture.Answer, want bool) {
	t.Helper()
	assert.Equal(t, want, fixture.ChildrenOf[corev1.Service](a, "Service")["wiki-router"].Spec.Type == corev1.ServiceTypeLoadBalancer)
	assert.Equal(t, want, a.Has("Ingress"))
	assert.Equal(t, want, policies(a)["wiki-exposed-router"] != nil)
	assert.Equal(t, want, policies(a)["wiki-exposed-ingress"] != nil)
	assert.NotNil(t, policies(a)["wiki-members"])
}

func TestARefusedExposureKeepsItsCallersWhileTheRestCloses(t *testing.T) {
	f := fixture.Running(t, exposedRouter+", networkPolicy: {disabled: true}, unsafe: {anonymousExposure: true}")
	f.Edit("networkPolicy: null, unsafe: null")
	a := f.Converge()
	require.Len(t, a.Faults, 2)
	assertRouterExposed(t, a, true)
	assert.Empty(t, policies(a)["wiki-exposed-router"].Spec.Ingress[0].From, "the kept Service hides its callers' addresses")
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
			f := fixture.Running(t, "")
			f.Edit(exposedRouter + ", " + test.edit)
			assertRouterExposed(t, f.Step(), false)
			assertRouterExposed(t, f.Step(), false)
			assertRouterExposed(t, f.Converge(), test.exposed)
		})
	}
}
