package api_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

func TestWhatAFaultyFieldKeeps(t *testing.T) {
	hot, broker := api.Subject{Role: api.Historical, Group: "hot"}, api.Subject{Role: api.Broker, Group: "broker"}
	coordinator, ensemble := api.Subject{Role: api.Coordinator, Group: "boss"}, api.Subject{Role: api.ZooKeeper, Group: "zookeeper"}
	volume := func(name string) api.Subject { return api.Subject{Role: api.Historical, Group: "hot", Volume: name} }
	const counts = api.Replicas | api.ScaleIn
	for _, test := range []struct {
		field         string
		subject       api.Subject
		keeps, leaves api.Part
	}{
		{"metadata.name", hot, api.WholeAnswer, 0},
		{"spec", hot, api.WholeAnswer, 0},
		{"spec.stopped", hot, api.WholeAnswer, 0},
		{"spec.paused", hot, api.WholeAnswer, 0},
		{"spec.progressDeadline", hot, 0, ^api.Part(0)},
		{"spec.version", hot, api.PodTemplates, counts | api.Volumes | api.Floor | api.NetworkPolicies | api.WholeAnswer},
		{"spec.version", coordinator, api.PodTemplates | api.Replicas, api.Floor},
		{"spec.version", ensemble, 0, ^api.Part(0)},
		{`spec.properties["a.b"]`, broker, api.PodTemplates, counts},
		{"spec.podTemplate.spec", ensemble, api.PodTemplates, counts},
		{"spec.druidVersion", hot, api.PodTemplates | counts | api.Volumes | api.NetworkPolicies, api.Floor | api.WholeAnswer},
		{"spec.druidVersion", ensemble, api.PodTemplates | counts | api.Volumes, api.WholeAnswer},
		{"spec.groups", hot, api.PodTemplates | api.ScaleIn, api.Floor},
		{`spec.groups["No name"]`, hot, api.PodTemplates | api.ScaleIn, api.Replicas},
		{"spec.groups.hot.heap", hot, api.PodTemplates, counts | api.Volumes},
		{"spec.groups.hot.heap", broker, 0, ^api.Part(0)},
		{"spec.groups.hot.replicas", hot, api.Replicas, api.PodTemplates},
		{"spec.groups.hot.replica", hot, api.Replicas | api.Volumes | api.PodTemplates, api.Floor},
		{"spec.groups.hot.role", broker, api.PodTemplates | api.ScaleIn, api.Replicas | api.Volumes},
		{"spec.groups.hot.volumes.data.size", volume("data"), api.Volumes | api.PodTemplates, counts},
		{"spec.groups.hot.volumes.data.size", volume("extra"), 0, api.Volumes},
		{"spec.groups.hot.volumes", volume("extra"), api.Volumes, counts},
		{"spec.zookeeper.replicas", ensemble, api.Replicas, api.PodTemplates},
		{"spec.zookeeper.image", hot, 0, ^api.Part(0)},
		{"spec.zookeeper.connect", hot, api.PodTemplates, counts},
		{"spec.zookeeper.connect", ensemble, api.PodTemplates | counts, api.WholeAnswer},
		{"spec.minReplicas.broker", broker, api.Floor | api.ScaleIn, api.Replicas | api.PodTemplates},
		{"spec.minReplicas.broker", hot, 0, ^api.Part(0)},
		{"spec.rules.default[0].type", hot, api.LoadRules | api.Tiers | api.ScaleIn, api.PodTemplates},
		{"spec.rules.default[0].type", broker, 0, api.Tiers | counts},
		{"spec.services.broker.type", broker, api.Services, api.PodTemplates},
		{"spec.services.broker.type", coordinator, 0, api.Services},
		{"spec.ingress.host", broker, api.Ingress, api.Services | api.PodTemplates},
		{"spec.networkPolicy.clients[0]", broker, api.NetworkPolicies, api.Services | api.PodTemplates},
		{"spec.helperResources.limits", broker, api.Exporter, api.PodTemplates},
		{"spec.metadataStore.mysql.host", hot, api.PodTemplates | api.LoadRules, api.Volumes},
		{"spec.deepStorage.volume.size", volume(api.DeepStorageVolume), api.Volumes, counts},
		{"spec.deepStorage.volume.size", volume("data"), api.PodTemplates, api.Volumes},
		{"spec.tls.secretName", broker, api.PodTemplates | api.Services | api.LoadRules, counts},
	} {
		t.Run(fmt.Sprint(test.field, " of ", test.subject), func(t *testing.T) {
			scopes := api.Faults{{Field: test.field}}.Scopes()
			var kept api.Part
			for part := api.PodTemplates; part <= api.WholeAnswer; part <<= 1 {
				if scopes.Keep(part, test.subject) {
					kept |= part
					assert.True(t, scopes.KeepAny(part))
				}
			}
			assert.Equal(t, test.keeps, kept&(test.keeps|test.leaves))
		})
	}
}

func TestFaultsThatWereNotAllRecordedKeepEverything(t *testing.T) {
	var faults api.Faults
	assert.False(t, faults.Scopes().KeepAny(^api.Part(0)))
	for i := range 200 {
		faults.Add(api.Index("spec.rules.default", i), "remedy", "problem")
	}
	assert.True(t, faults.Scopes().KeepAny(api.WholeAnswer))
}
