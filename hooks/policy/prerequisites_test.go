package policy_test

import (
	"testing"
	"time"

	"druid-hooks.dev/druid-hooks/hooks/policy"
	"druid-hooks.dev/druid-hooks/test/fixture"
)

func TestPrerequisites(t *testing.T) {
	var noAccount []string
	for _, group := range []string{"broker", "cold", "coordinator", "hot", "middlemanager", "router", "zookeeper"} {
		noAccount = append(noAccount, group+": ServiceAccountMissing blocks Create")
	}
	situations{
		"a new cluster waits for its account": {
			fresh: true, then: acts{fixture.UnderMetacontroller}, want: append(noAccount, "wake in 2m0s"),
		},
		"but not for ever": {
			fresh: true, then: acts{fixture.UnderMetacontroller, fixture.Wait(2 * time.Minute)},
		},
		"nor for a caller that asks only once": {
			fresh: true,
		},
		"an edit waits for its ConfigMap": {
			edit: fixture.EditCold, want: []string{"cold: ConfigMapMissing blocks NewTemplate Restart"},
		},
		"and goes on once that is seen": {
			edit: fixture.EditCold, then: acts{fixture.Step},
		},
		"a stopped group has no pod to lose": {
			first: acts{fixture.Edit("stopped: true"), fixture.Converge}, edit: fixture.EditCold,
		},
		"a rollout pauses when a ConfigMap is deleted": {
			edit: fixture.EditCold,
			then: acts{fixture.FirstRestart, fixture.Remove(fixture.ConfigMaps, "wiki-cold-cache")},
			want: []string{"cold: ConfigMapMissing blocks NewTemplate Restart"}, says: "wiki-cold-cache",
		},
		"or the account": {
			edit: fixture.EditCold,
			then: acts{fixture.FirstRestart, fixture.Remove(fixture.ServiceAccounts, "wiki-druid")},
			want: []string{"cold: ServiceAccountMissing blocks NewTemplate Restart"},
		},
	}.check(t, policy.Prerequisites)
}
