package render_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyItsOwnServiceSelectsTheExporter(t *testing.T) {
	cluster := wikiWith(t, "groups: {coordinator: {}, broker: {}, metrics: {role: historical}}")
	pod := shared[*appsv1.Deployment](cluster, "wiki-metrics").Spec.Template
	for _, object := range cluster.Shared {
		if service, ok := object.(*corev1.Service); ok {
			assert.Equal(t, service.Name == "wiki-metrics",
				selects(t, &metav1.LabelSelector{MatchLabels: service.Spec.Selector}, pod.Labels), service.Name)
		}
	}
	for _, g := range cluster.Groups {
		assert.False(t, selects(t, g.StatefulSet.Spec.Selector, pod.Labels), g.Spec.Name)
	}
}

func TestTheExporterFollowsTheSpec(t *testing.T) {
	assert.EqualValues(t, 1, *shared[*appsv1.Deployment](wikiWith(t, ""), "wiki-metrics").Spec.Replicas)
	assert.EqualValues(t, 0, *shared[*appsv1.Deployment](wikiWith(t, "stopped: true"), "wiki-metrics").Spec.Replicas)
	off := wikiWith(t, "monitoring: {disabled: true}")
	assert.Nil(t, shared[*appsv1.Deployment](off, "wiki-metrics"))
	assert.Nil(t, shared[*corev1.Service](off, "wiki-metrics"))
}
