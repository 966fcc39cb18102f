package policy_test

import (
	"testing"

	"druid-hooks.dev/druid-hooks/hooks/policy"
	"druid-hooks.dev/druid-hooks/test/fixture"
)

func TestStillInUse(t *testing.T) {
	const overlord = "metadataStore: {postgresql: {host: pg, user: druid}}, groups: {overlord: {}}"
	situations{
		"a removed Overlord stays until the Coordinator has taken over": {
			before: overlord, edit: "groups: {overlord: null}", want: []string{"overlord: StillInUse blocks ScaleIn"},
			says: "coordinator",
		},
		"a stop does not wait for that": {
			before: overlord, edit: "stopped: true, groups: {overlord: null}",
		},
		"no pod's config names a Router": {
			edit: fixture.Upgrade + ", groups: {router: null}",
		},
	}.check(t, policy.StillInUse)
}

func TestRemoval(t *testing.T) {
	const removed = "groups: {router: null}"
	situations{
		"a removed group first loses its pods": {
			edit: removed, want: []string{"step router/remove"},
		},
		"it stays while one is terminating": {
			edit: removed, then: acts{fixture.Step}, want: []string{"step router/remove"}, says: "pods left: 1",
		},
		"it is deleted once they have gone": {
			edit: removed, then: acts{fixture.Step, fixture.Run}, want: []string{"step router/remove", "router: delete"},
		},
		"a group scaled to zero stays": {
			edit: "groups: {router: {replicas: 0}}", then: acts{fixture.Converge},
		},
		"so does one that is being drained": {
			edit: "groups: {cold: null}",
		},
		"so does one whose removal a fault puts in doubt": {
			edit: "groups: {router: null, ruoter: {}}",
		},
	}.check(t, withLimits(t, policy.Removal))
}
