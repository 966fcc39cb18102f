package policy_test

import (
	"testing"

	"druid-hooks.dev/druid-hooks/hooks/policy"
	"druid-hooks.dev/druid-hooks/test/fixture"
)

func TestGrowthFollowsEachClaim(t *testing.T) {
	const claim = "data-wiki-cold-1"
	behind := fixture.PatchClaim(claim, "status: {capacity: {storage: 70Gi}}")
	situations{
		"one that is not bound": {
			then: acts{fixture.PatchClaim(claim, "status: {phase: Pending}")}, want: []string{"step cold/claims"},
			says: "data-wiki-cold-1 is not bound",
		},
		"one that the driver has yet to grow": {
			then: acts{behind}, want: []string{"step cold/claims"}, says: "70Gi of 73Gi",
		},
		"one that the driver cannot grow": {
			then: acts{behind, fixture.PatchClaim(claim,
				`status: {conditions: [{type: ControllerResizeError, status: "True", message: full}]}`)},
			want: []string{"VolumesReady Stuck ResizeFailed"}, says: "ControllerResizeError: full",
		},
		"one of a stopped group, which has no deadline": {
			edit: "stopped: true", then: acts{fixture.Converge, behind}, want: []string{"VolumesReady Notice Resizing"},
		},
		"one that asks for more than the spec": {
			then: acts{fixture.PatchClaim(claim, "spec: {resources: {requests: {storage: 730Ti}}}")},
			want: []string{"VolumesReady Fine LargerRequestPending"},
		},
		"one that a quota refuses": {
			edit: "groups: {cold: {replicas: 4}}", then: acts{fixture.Step, fixture.FullQuota("persistentvolumeclaims")},
			want: []string{"step cold/claims"}, says: "the ResourceQuota tight is full",
		},
		"one of another class that the group took over": {
			then: acts{fixture.PatchClaim(claim, "spec: {storageClassName: slow}")},
			want: []string{"VolumesReady Fine ClaimsReused", "warning"}, says: "data-wiki-cold-1 (\"slow\")",
		},
	}.check(t, withOutcomes(t, policy.Growth))
}
