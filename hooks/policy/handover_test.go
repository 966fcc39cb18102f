package policy_test

import (
	"testing"
	"time"

	"druid-hooks.dev/druid-hooks/hooks/policy"
	"druid-hooks.dev/druid-hooks/test/fixture"
)

func TestHandOver(t *testing.T) {
	const rename = "groups: {broker: null, query: {role: broker, replicas: 2}}"
	situations{
		"a plain scale-in waits for nobody": {
			edit: "groups: {broker: {replicas: 1}}",
		},
		"a renamed group keeps every pod at first": {
			edit: rename, want: []string{"broker: at least 2"}, says: "keeping 2 pods",
		},
		"it gives up one for each that is ready": {
			edit: rename, then: acts{fixture.Step, fixture.Run, fixture.Ready("query", 1)},
			want: []string{"broker: at least 1"},
		},
		"a pod that is ready for a moment does not count": {
			edit: rename,
			then: acts{fixture.Step, fixture.Run, fixture.PatchSet("query", "status: {availableReplicas: 0}")},
			want: []string{"broker: at least 2"},
		},
		"it goes once all are ready": {
			edit: rename, then: acts{fixture.Step, fixture.Run},
		},
		"it never grows to cover the others": {
			edit: "groups: {broker: null, query: {role: broker, replicas: 9}}", want: []string{"broker: at least 2"},
		},
		"a moment without a ready pod changes nothing": {
			edit: rename, then: acts{fixture.Ready("broker", 0)}, want: []string{"broker: at least 2", "wake in 1m0s"},
		},
		"pods that stay down are not kept": {
			edit: rename, then: acts{fixture.Ready("broker", 0), fixture.Step, fixture.Wait(time.Minute)},
		},
		"a stop keeps none": {
			edit: "stopped: true, " + rename,
		},
	}.check(t, policy.HandOver)
}
