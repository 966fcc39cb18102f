package render_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/render"
)

const anonymous = "unsafe: {anonymousExposure: true}, "

func wikiWith(t *testing.T, spec string) *render.Cluster {
	dc := &api.DruidCluster{}
	require.NoError(t, yaml.UnmarshalStrict([]byte("{metadata: {name: wiki}, spec: {version: 33.0.0, "+spec+"}}"), dc))
	rendered, faults := renderCluster(t, dc)
	require.Empty(t, faults)
	return rendered
}

// shared finds an object by its type and name, or gives nil.
func shared[T render.Object](cluster *render.Cluster, name string) (none T) {
	for _, object := range cluster.Shared {
		if found, ok := object.(T); ok && object.GetName() == name {
			return found
		}
	}
	return none
}

func podOf(cluster *render.Cluster, group string) *corev1.PodTemplateSpec {
	return &cluster.Groups[slices.IndexFunc(cluster.Groups,
		func(g *render.Group) bool { return g.Spec.Name == group })].StatefulSet.Spec.Template
}

func selects(t *testing.T, selector *metav1.LabelSelector, set map[string]string) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	require.NoError(t, err)
	return parsed.Matches(labels.Set(set))
}

func TestServicesAndAccountsHaveTheirAnnotationsFromTheStart(t *testing.T) {
	cluster := wikiWith(t, anonymous+"services: {router: {type: LoadBalancer, annotations: {lb.example/internal: true}, "+
		"loadBalancerSourceRanges: [10.0.0.0/8]}},"+
		"serviceAccount: {annotations: {iam.example/role: druid}}")
	router := shared[*corev1.Service](cluster, "wiki-router")
	assert.Equal(t, corev1.ServiceTypeLoadBalancer, router.Spec.Type)
	assert.Equal(t, "true", router.Annotations["lb.example/internal"])
	assert.Equal(t, []string{"10.0.0.0/8"}, router.Spec.LoadBalancerSourceRanges)
	assert.Empty(t, shared[*corev1.Service](cluster, "wiki-broker").Spec.Type)
	assert.Equal(t, "druid", shared[*corev1.ServiceAccount](cluster, "wiki-druid").Annotations["iam.example/role"])
	assert.Equal(t, podOf(wikiWith(t, ""), "router"), podOf(cluster, "router"), "neither restarts a pod")
}

func TestTheIngressLeadsToAPortThatExists(t *testing.T) {
	for spec, want := range map[string]int32{
		"": 8888, "tls: {secretName: s}": 9088, "groups: {coordinator: {}, broker: {}}": 8082,
	} {
		cluster := wikiWith(t, anonymous+"ingress: {host: druid.example}, "+spec)
		backend := shared[*networkingv1.Ingress](cluster, "wiki-druid").Spec.Rules[0].HTTP.Paths[0].Backend.Service
		port := shared[*corev1.Service](cluster, backend.Name).Spec.Ports[0]
		assert.Equal(t, port.Name, backend.Port.Name)
		assert.Equal(t, want, port.Port)
	}
}
