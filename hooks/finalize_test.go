package hooks_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/internal/rehearsal"
)

func stoppedGroups(f *fixture) (groups []string) {
	for _, event := range f.Events {
		if event.Scaled != nil && event.Scaled.To == 0 {
			groups = append(groups, event.Group)
		}
	}
	return groups
}

func claimNames(f *fixture) []string {
	return slices.Sorted(maps.Keys(f.Request.Related[rehearsal.Claims]))
}

var stopOrder = []string{"broker", "router", "middlemanager", "cold", "hot", "coordinator", "zookeeper"}

func TestAStopGoesInOrderAndAStartBringsBackAnAutoscalersCount(t *testing.T) {
	f := running(t, "groups: {broker: {autoscaled: true}}")
	f.patchSet("broker", "spec: {replicas: 6}")
	f.edit("stopped: true")
	f.settle().requireCondition(api.Ready, "False", "Stopped")
	assert.Equal(t, stopOrder, stoppedGroups(f))

	f.edit("stopped: false")
	assert.EqualValues(t, 6, f.settle().replicas("broker"))
}

func TestTeardownGoesInOrderAndKeepsDisksEvenWithABadSpec(t *testing.T) {
	f := running(t, "")
	claims, children := claimNames(f), len(f.sync().Children)
	f.edit("groups: nonsense")
	f.delete()
	assert.False(t, f.sync().Finalized)

	a := f.settle()
	assert.True(t, a.Finalized)
	assert.Equal(t, stopOrder, stoppedGroups(f))
	assert.Equal(t, claims, claimNames(f))
	assert.Len(t, a.Children, children)
}

func TestDeleteTakesOurClaimsAndNobodyElses(t *testing.T) {
	f := running(t, "volumeRetention: Delete, skipDecommission: true")
	f.edit("groups: {hot: null, cold: {replicas: 1}}")
	f.settle()
	claims := f.Request.Related[rehearsal.Claims]
	claims["data-mine-0"] = f.patched(claims["data-wiki-cold-0"], "metadata: {name: data-mine-0}")
	claims["data-wiki-mine-0"] = f.patched(claims["data-wiki-cold-0"], "metadata: {name: data-wiki-mine-0, labels: {druid-hooks.dev/group: mine}}")
	claims["data-wiki-cold-9"] = f.patched(claims["data-wiki-cold-0"], "metadata: {name: data-wiki-cold-9, labels: null}")

	f.delete()
	assert.True(t, f.settle().Finalized)
	assert.Equal(t, []string{"data-mine-0", "data-wiki-cold-9", "data-wiki-mine-0"}, claimNames(f))
}

func TestOrphanDeletionLetsGoAndDeletesNothing(t *testing.T) {
	for name, arrange := range map[string]func(*fixture){
		"while the garbage collector works": func(f *fixture) { f.patchParent("metadata: {finalizers: [orphan]}") },
		"once it has finished": func(f *fixture) {
			f.Request.Related[rehearsal.StatefulSets] = f.Request.Children[rehearsal.StatefulSets]
			clear(f.Request.Children)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := running(t, "volumeRetention: Delete")
			arrange(f)
			f.delete()
			assert.True(t, f.requireNoWrite().Finalized)
		})
	}
}
