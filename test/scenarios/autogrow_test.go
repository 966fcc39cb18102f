package scenarios

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

// reportDisk stands in for the agent, whose pod is only simulated.
func (s *scenario) reportDisk(use api.DiskUse) {
	s.t.Helper()
	health := api.Health{CoordinatorLeader: "wiki-coordinator-0", OverlordLeader: "wiki-coordinator-0"}
	report := must(json.Marshal(api.Report{Protocol: api.AgentProtocol, Health: health, Disks: []api.DiskUse{use}}))(s)
	patch := must(json.Marshal(map[string]map[string]string{"data": {api.ReportKey: string(report)}}))(s)
	s.kubectl("patch", "configmap", api.Identity{Name: s.cluster}.ReportConfigMap(), "--type", "merge", "-p", string(patch))
}

func TestADiskGrowsByItselfUpToItsCeiling(t *testing.T) {
	s := begin(t)
	s.create(`
agent: {disabled: false}
groups:
  cold: {role: historical, replicas: 2, volumes: {data: {size: 10Gi, autoGrow: {upTo: 15Gi, minInterval: 0s}}}}`)
	generation, before := must(s.Cluster(s.ctx, s.cluster))(s).Generation, s.podUIDs()

	s.reportDisk(api.DiskUse{Group: "cold", UsedBytes: 11 << 30})

	s.grown("wiki-cold", "15Gi", 2)
	s.condition(api.VolumesReady, no, "upTo (15Gi)")
	s.condition(api.RestartPending, no)
	s.converged()
	for pod, uid := range s.podUIDs() {
		assert.Equal(t, pod == "wiki-cold-0" || pod == "wiki-cold-1", uid != before[pod], "whether %s restarted", pod)
	}
	assert.Equal(t, generation, must(s.Cluster(s.ctx, s.cluster))(s).Generation)
	s.assertAtRest()
}
