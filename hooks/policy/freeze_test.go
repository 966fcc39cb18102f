package policy_test

import (
	"testing"

	"druid-hooks.dev/druid-hooks/hooks/observe"
	"druid-hooks.dev/druid-hooks/hooks/policy"
	"druid-hooks.dev/druid-hooks/test/fixture"
)

func TestPause(t *testing.T) {
	situations{
		"a cluster that is not paused goes on": {
			edit: fixture.Upgrade,
		},
		"a paused one is frozen": {
			edit: "paused: true", want: []string{"freeze Paused"},
		},
		"so is one with a fault": {
			edit: "paused: true, version: nonsense", want: []string{"freeze Paused"},
		},
	}.check(t, policy.Pause)
}

func TestApplyMode(t *testing.T) {
	applied := fixture.PatchSet("cold", "metadata: {managedFields: [{operation: Apply}]}")
	noCopy := fixture.PatchSet("cold", "metadata: {annotations: {"+observe.LastApplied+": null}}")
	situations{
		"somebody else's server-side apply means nothing": {
			then: acts{applied},
		},
		"nor does a lost copy of the last answer": {
			then: acts{noCopy},
		},
		"Metacontroller's freezes all but growth": {
			then: acts{applied, noCopy}, want: []string{"freeze ServerSideApply grow", "Ready Stuck ServerSideApply"},
			says: "--apply-strategy",
		},
	}.check(t, policy.ApplyMode)
}

func TestLetGo(t *testing.T) {
	situations{
		"nothing changes, whatever the spec asks for": {
			edit: fixture.GrowCold, then: acts{fixture.Delete}, want: []string{"freeze Paused"},
		},
	}.check(t, policy.LetGo)
}
