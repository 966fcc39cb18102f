package policy_test

import (
	"testing"
	"time"

	"druid-hooks.dev/druid-hooks/hooks/policy"
	"druid-hooks.dev/druid-hooks/test/fixture"
)

func TestFloor(t *testing.T) {
	const floor = "minReplicas: {historical: 4}"
	situations{
		"a role above its floor needs nothing": {
			before: floor,
		},
		"a fall to the floor is taken": {
			before: floor, edit: fixture.ShrinkCold, want: []string{"cold: mark replicas-kept=2"},
		},
		"a fall under it is cut short": {
			before: floor, edit: "groups: {cold: {replicas: 0}}",
			want: []string{"cold: mark replicas-kept=2", "FloorHeld Fine ScaleDownUndone"},
			says: "the spec asked for 0, and 2 are kept",
		},
		"kubectl scale is undone and remembered": {
			before: floor, then: acts{fixture.PatchSet("cold", "spec: {replicas: 0}")},
			want: []string{"cold: mark replicas-asked=0@2", "FloorHeld Fine ScaleDownUndone"},
			says: "a scale of its StatefulSet asked for 0",
		},
		"a higher floor adds pods by turns": {
			edit: "minReplicas: {historical: 7}",
			want: []string{"cold: mark replicas-kept=4", "hot: mark replicas-kept=3", "FloorHeld Fine ScaleDownUndone"},
		},
		"a faulty floor keeps the role from falling": {
			before: floor, edit: "minReplicas: {historical: -1}, groups: {cold: {replicas: 0}}",
		},
		"it stands down for a StatefulSet of the user's": {
			before: floor, then: acts{fixture.Relate(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: mine,
labels: {app.kubernetes.io/instance: wiki, app.kubernetes.io/component: historical}}}`)},
			want: []string{"FloorHeld Notice StoodDown"}, says: "mine",
		},
		"a removed group that has just gone down keeps its share": {
			before: floor, edit: "groups: {cold: null}", then: acts{fixture.Ready("cold", 0)},
			want: []string{"cold: mark replicas-kept=2", "FloorHeld Fine ScaleDownUndone", "wake in 1m0s"},
		},
		"one that stays down hands it on": {
			before: floor, edit: "groups: {cold: null}",
			then: acts{fixture.Ready("cold", 0), fixture.Step, fixture.Wait(time.Minute)},
			want: []string{"cold: mark replicas-kept=0", "hot: mark replicas-kept=4", "FloorHeld Fine ScaleDownUndone"},
		},
	}.check(t, policy.Floor)
}
