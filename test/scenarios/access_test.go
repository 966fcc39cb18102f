package scenarios

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

const exposed = `
serviceAccount: {annotations: {iam.example/role: druid}}
services: {router: {type: LoadBalancer, annotations: {lb.example/internal: true}, loadBalancerSourceRanges: [10.0.0.0/8]}}
ingress: {host: druid.example.com, className: nginx, tlsSecretName: public}
networkPolicy: {clients: [{ipBlock: {cidr: 10.0.0.0/8}}, {namespaceSelector: {}}]}
unsafe: {anonymousExposure: true}
groups: {router: {}}`

const securedEdit = `
tls: {secretName: wiki-tls}
authentication:
  basic:
    adminPasswordFrom: {secretKeyRef: {name: passwords, key: admin}}
    internalPasswordFrom: {secretKeyRef: {name: passwords, key: internal}}`

func TestAnExposedClusterIsSecuredAndThenClosed(t *testing.T) {
	s := begin(t)
	router := func() string {
		service := must(s.Client.CoreV1().Services(s.Name).Get(s.ctx, "wiki-router", metav1.GetOptions{}))(s)
		facts := []string{string(service.Spec.Type), service.Annotations["lb.example/internal"]}
		for _, port := range service.Spec.Ports {
			facts = append(facts, port.Name)
		}
		return strings.Join(slices.Concat(facts, service.Spec.LoadBalancerSourceRanges), " ")
	}
	s.create(exposed)
	assert.Equal(t, "LoadBalancer true http 10.0.0.0/8", router())
	s.assertAtRest()

	s.edit(securedEdit)
	s.condition(api.SpecValid, no, "spec.tls", "spec.authentication", "stopped")
	s.edit(`{stopped: true, tls: null, authentication: null}`)
	s.condition(api.Ready, no, "Stopped")
	s.edit(securedEdit)
	s.edit(`stopped: null`)
	s.converged()
	assert.Equal(t, "LoadBalancer true https 10.0.0.0/8", router())
	ports := s.pod("wiki-router-0").Spec.Containers[0].Ports
	if assert.Len(t, ports, 1) {
		assert.EqualValues(t, 9088, ports[0].ContainerPort)
	}

	assertNothingReplaced := s.remember()
	s.edit(`{services: null, ingress: null, networkPolicy: {disabled: true, clients: null}}`)
	eventually(s, "the Router's Service", "ClusterIP  https", router)
	eventually(s, "Ingresses and NetworkPolicies", "", func() string {
		return strings.TrimSpace(s.kubectl("get", "ingresses,networkpolicies", "-o", "name"))
	})
	assertNothingReplaced()
}
