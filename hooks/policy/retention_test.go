package policy_test

import (
	"testing"

	"druid-hooks.dev/druid-hooks/hooks/policy"
	"druid-hooks.dev/druid-hooks/test/fixture"
)

func TestUnusedClaims(t *testing.T) {
	situations{
		"every claim is in use at rest":                  {},
		"a pod that is being drained still uses its own": {edit: fixture.ShrinkCold},
		"a scale-in leaves one": {
			edit: fixture.ShrinkCold, then: acts{fixture.Converge}, want: []string{"unused data-wiki-cold-2"},
		},
		"a removed group leaves all": {
			edit: "groups: {hot: null}", then: acts{fixture.Converge},
			want: []string{"unused data-wiki-hot-0", "unused data-wiki-hot-1"},
		},
		"a stop leaves none": {
			edit: "stopped: true", then: acts{fixture.Converge},
		},
		"a claim without our labels is not ours": {
			edit: fixture.ShrinkCold,
			then: acts{fixture.Converge, fixture.PatchClaim("data-wiki-cold-2", "metadata: {labels: null}")},
		},
	}.check(t, withOutcomes(t, policy.UnusedClaims))
}

func TestDeleteClaims(t *testing.T) {
	const stopped = "stopped: true, volumeRetention: Delete"
	situations{
		"claims are kept by default": {
			edit: "stopped: true", then: acts{fixture.Converge, fixture.Delete},
		},
		"none is deleted while a pod is left": {
			edit: "volumeRetention: Delete", then: acts{fixture.Delete},
		},
		"all are once the pods have gone": {
			edit: stopped, then: acts{fixture.Converge, fixture.Delete},
			want: []string{"run delete-claims", "step delete-claims"},
		},
		"a change of mind drops the Job": {
			edit: stopped,
			then: acts{fixture.Converge, fixture.Delete, fixture.UntilJob, fixture.Edit("volumeRetention: Retain")},
		},
		"a misspelt value deletes none": {
			edit: "stopped: true, volumeRetention: delete", then: acts{fixture.Converge, fixture.Delete},
		},
		"other tasks are only remembered": {
			edit: fixture.GrowCold, then: acts{fixture.UntilJob, fixture.Delete}, want: []string{"remember grow"},
		},
	}.check(t, policy.DeleteClaims)
}
