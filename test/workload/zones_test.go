//go:build druid

package workload

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"druid-hooks.dev/druid-hooks/test/harness"
)

// zonesSpec takes the release. It is examples/zones.yaml with two pods in each zone.
const zonesSpec = `
version: %s
size: nano
monitoring: {disabled: true}
rollout: {maxUnavailable: 100%%, minReadySeconds: 5}
rules:
  default: [{type: loadForever, tieredReplicants: {zone-a: 1, zone-b: 1, zone-c: 1}}]
groups:
  coordinator: {}
  broker: {}
  router: {}
  middlemanager: {}
  zone-a: {role: historical, tier: zone-a, replicas: 2}
  zone-b: {role: historical, tier: zone-b, replicas: 2}
  zone-c: {role: historical, tier: zone-c, replicas: 2}
`

func TestAZoneRestartsAtOnce(t *testing.T) {
	inTurn(t)
	c, edits := newCluster(t, "wiki"), newDataset("edits", 5000)
	c.create(t, fmt.Sprintf(zonesSpec, newest.Version))
	c.waitReady(t)
	c.load(t, edits)
	c.waitSomeSegmentsOn(t, edits, "wiki-zone-a-1", "wiki-zone-b-1", "wiki-zone-c-1")
	history, err := c.ns.WatchPods(t.Context())
	require.NoError(t, err)

	c.underQueries(t, []*dataset{edits}, func() {
		c.edit(t, "restartedAt: now")
		// The worker is next, so the one Broker's turn is still far off.
		for _, pod := range []string{"wiki-zone-c-0", "wiki-zone-c-1"} {
			c.waitStarts(t, pod, 2)
			c.waitPodReady(t, pod)
		}
	})

	// The first pod tries the change alone.
	assert.Equal(t, []string{
		"wiki-zone-a-1", "wiki-zone-a-0", "wiki-zone-b-0 wiki-zone-b-1", "wiki-zone-c-0 wiki-zone-c-1",
	}, downTogether(slices.DeleteFunc(history.Events(), func(e harness.PodEvent) bool {
		return !strings.HasPrefix(e.Pod.Name, "wiki-zone-")
	})))
	c.waitNoneDecommissioning(t)
	c.assertHealthyHistory(t)
}

// downTogether names the pods of each time in which some were down.
func downTogether(events []harness.PodEvent) (batches []string) {
	down, batch := map[string]bool{}, map[string]bool{}
	for _, event := range events {
		if name := event.Pod.Name; event.State != harness.Ready {
			down[name], batch[name] = true, true
		} else if delete(down, name); len(down) == 0 && len(batch) > 0 {
			batches = append(batches, strings.Join(slices.Sorted(maps.Keys(batch)), " "))
			clear(batch)
		}
	}
	return batches
}
