package scenarios

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/test/controlplane"
	"druid-hooks.dev/druid-hooks/test/node"
)

const coldTier = `groups: {cold: {role: historical, replicas: 2, volumes: {data: {size: 73Gi}}}}`

func (s *scenario) resize(group, size string) {
	s.t.Helper()
	s.edit(`groups: {%s: {volumes: {data: {size: %s}}}}`, group, size)
}

func (s *scenario) patchedClaims(since time.Time) []string {
	s.t.Helper()
	var claims []string
	for _, write := range s.writesSince(since).Of("patch", "persistentvolumeclaims").Where(controlplane.Write.Accepted) {
		claims = append(claims, write.Name)
	}
	return claims
}

func TestGrowthRestartsNothing(t *testing.T) { growOneTier(beginAnywhere(t)) }

func growOneTier(s *scenario) {
	s.create(`
groups:
  hot: {role: historical, replicas: 2, volumes: {data: {size: 20Gi}}}
  cold: {role: historical, tier: cold, replicas: 3, volumes: {data: {size: 73Gi}}}
  middlemanager: {replicas: 2}`)
	assertNothingReplaced, start := s.remember(), time.Now()

	s.resize("cold", "74Gi")

	s.grown("wiki-cold", "74Gi", 3)
	s.converged()
	s.condition(api.VolumesReady, yes)
	s.condition(api.RestartPending, yes, "cold")
	assert.Empty(s.t, s.status().VolumePatches)
	assertNothingReplaced()
	if !s.External() {
		elsewhere := s.writesSince(start).Where(func(w controlplane.Write) bool {
			ofTask := slices.Contains([]string{"jobs", "roles", "rolebindings", "serviceaccounts"}, w.Resource)
			ofAgent := w.Resource == "events" || w.Name == "wiki-asks" || w.Name == "wiki-report"
			return !ofTask && !ofAgent && !strings.Contains(w.Name, "wiki-cold") && w.Target() != "druidclusters/wiki/status"
		})
		assert.Empty(s.t, elsewhere.String(), "growth wrote outside its group")
		assert.Len(s.t, s.patchedClaims(start), 3)
	}

	s.edit(`groups: {cold: {replicas: 4}}`)
	s.claimsReach("74Gi", "data-wiki-cold-3")
	s.converged()
	assertNothingReplaced()
}

func TestGrowthComparesQuantities(t *testing.T) {
	s := begin(t)
	s.create(`groups: {cold: {role: historical, volumes: {data: {size: 30G}}}}`)
	assertNothingReplaced := s.remember()

	for _, size := range []string{"100G", "1024Gi"} {
		s.resize("cold", size)
		s.grown("wiki-cold", size, 1)
		s.converged()
	}

	set, start := s.set("wiki-cold").UID, time.Now()
	s.resize("cold", "1Ti")
	s.condition(api.VolumesReady, yes)
	s.linger()
	assert.Empty(t, s.writesSince(start).Of("create", "jobs"), "1Ti is 1024Gi")
	assert.Equal(t, set, s.set("wiki-cold").UID)
	assertNothingReplaced()
}

func TestGrowthTouchesOnlyItsOwnGroup(t *testing.T) {
	s := begin(t)
	s.create(`groups: {hot: {role: historical}, hot-a: {role: historical}, cold: {role: historical, replicas: 3}, cold-2: {role: historical}}`)
	assertNothingReplaced := s.remember()

	for _, step := range []struct {
		group string
		pods  int32
	}{{"hot", 1}, {"hot-a", 1}, {"cold", 3}, {"cold-2", 1}} {
		var claims []string
		var patches []api.VolumePatch
		for ordinal := range step.pods {
			claims = append(claims, api.ClaimName("data", "wiki-"+step.group, ordinal))
			patches = append(patches, api.VolumePatch{Claim: claims[ordinal], From: "10Gi", To: "11Gi"})
		}
		awaitJob, release := s.holdTasks()
		start := time.Now()

		s.resize(step.group, "11Gi")

		awaitJob()
		eventually(s, "volumePatches", patches, func() []api.VolumePatch { return s.status().VolumePatches })
		assert.ElementsMatch(t, claims, s.namesInRoles("persistentvolumeclaims"))
		assert.Equal(t, []string{"wiki-" + step.group}, s.namesInRoles("statefulsets"))
		release()
		s.grown("wiki-"+step.group, "11Gi", step.pods)
		s.converged()
		assert.ElementsMatch(t, claims, s.patchedClaims(start))
	}
	assertNothingReplaced()
}

// namesInRoles lists the objects of one resource that tasks may touch.
func (s *scenario) namesInRoles(resource string) []string {
	s.t.Helper()
	var allowed []string
	for _, role := range s.rolesOfTasks() {
		for _, rule := range role.Rules {
			// Quotas are only listed, and a list cannot be limited by name.
			if !slices.Equal(rule.Resources, []string{"resourcequotas"}) {
				require.NotEmpty(s.t, rule.ResourceNames, "a rule for %v covers the whole namespace", rule.Resources)
			}
			if slices.Contains(rule.Resources, resource) {
				allowed = append(allowed, rule.ResourceNames...)
			}
		}
	}
	slices.Sort(allowed)
	return slices.Compact(allowed)
}

func TestGrowthTouchesOnlyItsOwnCluster(t *testing.T) {
	s := begin(t)
	neighbour, namesake := s.beside("wiki-2"), newScenario(t, shared)
	for _, each := range []*scenario{s, neighbour, namesake} {
		each.create(coldTier)
	}
	assertNothingReplaced, start := s.remember(), time.Now()

	s.resize("cold", "74Gi")

	s.grown("wiki-cold", "74Gi", 2)
	s.converged()
	assert.ElementsMatch(t, []string{"data-wiki-cold-0", "data-wiki-cold-1"}, s.patchedClaims(start))
	assertNothingReplaced()
	for _, other := range []*scenario{neighbour, namesake} {
		other.linger()
		other.condition(api.VolumesReady, yes)
		other.grown(other.cluster+"-cold", "73Gi", 2)
		assert.Empty(t, other.status().UnusedClaims)
	}
	assert.Empty(t, namesake.writesSince(start).Of("create", "jobs"))
}

func TestEachClaimFollowsItsOwnVolume(t *testing.T) {
	s := begin(t)
	s.create(`groups: {cold: {role: historical, volumes: {data: {size: 73Gi}, scratch: {size: 10Gi}}}}`)
	start := time.Now()

	s.edit(`groups: {broker: {replicas: 2}}`)
	s.converged()
	assert.Empty(t, s.writesSince(start).Of("create", "jobs"))
	assertNothingReplaced := s.remember()

	s.edit(`groups: {cold: {volumes: {scratch: {size: 11Gi}}}}`)
	s.claimsReach("11Gi", "scratch-wiki-cold-0")
	s.converged()
	assert.Equal(t, []string{"scratch-wiki-cold-0"}, s.patchedClaims(start))
	assert.Equal(t, "73Gi", s.templateSize("wiki-cold", "data"))
	assert.Equal(t, "11Gi", s.templateSize("wiki-cold", "scratch"))

	s.edit(`groups: {cold: {volumes: {data: {size: 80Gi}, scratch: {size: 12Gi}}}}`)
	s.grown("wiki-cold", "80Gi", 1)
	s.claimsReach("12Gi", "scratch-wiki-cold-0")
	s.converged()
	assertNothingReplaced()
}

func TestGrowthGoesAheadWithAPodUnready(t *testing.T) {
	s := begin(t)
	s.create(coldTier)
	release := s.hold(node.Unready, node.Named("wiki-cold-0"))
	s.condition(api.Ready, no)
	assertNothingReplaced := s.remember()

	s.resize("cold", "74Gi")

	s.grown("wiki-cold", "74Gi", 2)
	s.condition(api.VolumesReady, yes)
	s.linger()
	release()
	s.converged()
	assertNothingReplaced()
}

func TestGrowthGoesAheadWhileStopped(t *testing.T) {
	s := begin(t)
	s.create(coldTier)
	s.edit(`stopped: true`)
	s.podsGo()
	assertNothingReplaced, start := s.remember(), time.Now()

	s.resize("cold", "74Gi")

	s.grown("wiki-cold", "74Gi", 2)
	s.condition(api.VolumesReady, yes)
	s.linger()
	for _, event := range s.events() {
		assert.False(t, event.Pod.CreationTimestamp.After(start), "%s started", event.Pod.Name)
	}
	s.edit(`stopped: false`)
	s.converged()
	assert.Equal(t, 2, s.replicas("wiki-cold"))
	assertNothingReplaced()
}

func TestGrowthAfterKubectlRolloutRestart(t *testing.T) {
	s := beginAnywhere(t)
	s.create(coldTier)
	restart := s.watch()
	s.kubectl("rollout", "restart", "statefulset/wiki-cold")
	eventually(s, "restarted pods", []string{"cold-1", "cold-0"}, restart.stopped)
	s.converged()
	assertNothingReplaced := s.remember()

	s.resize("cold", "74Gi")

	s.grown("wiki-cold", "74Gi", 2)
	s.converged()
	s.linger()
	assertNothingReplaced()
}

func TestSizeAndConfigInOneEdit(t *testing.T) {
	s := beginAnywhere(t)
	s.create(coldTier)
	claims, change := s.claimUIDs(), s.watch()

	s.edit(`groups: {cold: {volumes: {data: {size: 74Gi}}, properties: {example.marker: second}}}`)

	s.grown("wiki-cold", "74Gi", 2)
	s.converged()
	assert.Equal(t, []string{"cold-1", "cold-0"}, change.stopped())
	change.assertOneAtATime()
	assert.Contains(t, s.config(&s.pod("wiki-cold-0").Spec), "example.marker=second")
	assert.Equal(t, claims, s.claimUIDs())
}

func TestRestartAfterGrowth(t *testing.T) {
	s := begin(t)
	s.create(`groups: {cold: {role: historical, replicas: 2, restartAfterGrowth: true}}`)
	change := s.watch()

	s.resize("cold", "20Gi")

	eventually(s, "restarted pods", []string{"cold-1", "cold-0"}, change.stopped)
	s.converged()
	s.condition(api.RestartPending, no)
	s.linger()
	assert.Len(t, change.stopped(), 2)
	change.assertOneAtATime()
}
