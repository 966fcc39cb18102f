package policy_test

import (
	"testing"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/policy"
	"druid-hooks.dev/druid-hooks/test/fixture"
)

func TestNewerOutput(t *testing.T) {
	olderOutput := fixture.PatchSet("cold", "metadata: {annotations: {"+api.TemplateMark+": older}}")
	situations{
		"the same output needs nothing": {},
		"other output for the same inputs waits for a restart": {
			then: acts{olderOutput}, want: []string{"RestartPending Notice NewerOutput"},
			says: "spec.groups.cold.restartedAt",
		},
		"scaling is no edit": {
			edit: "groups: {cold: {replicas: 4}}", then: acts{olderOutput},
			want: []string{"RestartPending Notice NewerOutput"},
		},
		"an edit brings it": {
			edit: fixture.EditCold, then: acts{olderOutput},
		},
		"so does a restart": {
			edit: "restartedAt: now", then: acts{olderOutput},
		},
		"a group with no pods takes it at once": {
			edit: "stopped: true", then: acts{fixture.Converge, olderOutput},
		},
		"a group of the first release gets its inputs marked": {
			then: acts{fixture.PatchSet("cold", "metadata: {annotations: {"+api.InputsMark+": null}}")},
			want: []string{"cold: mark inputs-checksum=*.*"},
		},
	}.check(t, policy.NewerOutput)
}
