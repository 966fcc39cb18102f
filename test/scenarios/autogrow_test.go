package scenarios

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

func TestADiskGrowsByItselfUpToItsCeiling(t *testing.T) {
	s := begin(t)
	s.create(`groups: {cold: {role: historical, replicas: 2, volumes: {data: {size: 10Gi, autoGrow: {upTo: 15Gi, minInterval: 0s}}}}}`)
	generation, before := must(s.Cluster(s.ctx, s.cluster))(s).Generation, s.podUIDs()
	druid := s.Pods.Druid(s.Name, s.cluster)

	// These do not fit the first size, and fill the last beyond whenUsed.
	for i := range segmentCount {
		druid.Publish("edits", fmt.Sprint(i), 1<<30)
	}

	s.grown("wiki-cold", "15Gi", 2)
	s.awaitSegments(druid, segmentCount, "wiki-cold-0", "wiki-cold-1")
	s.condition(api.VolumesReady, no, "upTo (15Gi)")
	s.condition(api.RestartPending, no)
	s.converged()
	for pod, uid := range s.podUIDs() {
		assert.Equal(t, pod == "wiki-cold-0" || pod == "wiki-cold-1", uid != before[pod], "whether %s restarted", pod)
	}
	assert.Equal(t, generation, must(s.Cluster(s.ctx, s.cluster))(s).Generation)
}
