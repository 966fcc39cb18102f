package policy_test

import (
	"testing"
	"time"

	"druid-hooks.dev/druid-hooks/hooks/policy"
	"druid-hooks.dev/druid-hooks/test/fixture"
)

func TestTurns(t *testing.T) {
	const both = "groups: {cold: {properties: {a: b}}, broker: {properties: {a: b}}}"
	const waits = "broker: WaitingForTurn blocks Restart"
	allDown := func(f *fixture.Cluster) {
		for _, group := range []string{"broker", "cold", "coordinator", "hot", "middlemanager", "router"} {
			f.SetReady(group, 0)
		}
	}
	situations{
		"one edited group waits for nobody": {
			edit: fixture.EditCold,
		},
		"Historicals go before Brokers": {edit: both, want: []string{waits}, says: "cold goes first"},
		"ZooKeeper goes before all": {
			edit: "zookeeper: {restartedAt: now}, " + fixture.EditCold,
			want: []string{"cold: WaitingForTurn blocks Restart"}, says: "zookeeper goes first",
		},
		"a group in mid-roll is finished first": {
			edit: "groups: {broker: {properties: {a: b}}}",
			then: acts{fixture.FirstRestart, fixture.Edit(fixture.EditCold)},
			want: []string{"cold: WaitingForTurn blocks Restart"}, says: "broker goes first",
		},
		"a moment without a ready pod jumps no queue": {
			edit: both, then: acts{fixture.Ready("broker", 0)},
			want: []string{waits, "broker: RecentlyDown blocks NewTemplate", "wake in 1m0s"},
		},
		"a group that stays down may take the template": {
			edit: both, then: acts{fixture.Ready("broker", 0), fixture.Step, fixture.Wait(time.Minute)}, want: []string{waits},
		},
		"but not one that was failing elsewhere first": {
			edit: both, then: acts{fixture.FirstRestart, fixture.Ready("cold", 2), fixture.Step, fixture.Wait(time.Second),
				fixture.Ready("broker", 0), fixture.Step, fixture.Wait(time.Hour)},
			want: []string{waits, "broker: ChangeFailing blocks NewTemplate"},
		},
		"nobody waits for a group that stays down": {
			first: acts{fixture.Ready("cold", 0), fixture.Step, fixture.Wait(time.Minute)}, edit: both,
			want: []string{"cold: WaitingForTurn blocks Restart"}, says: "broker goes first",
		},
		"a cluster that is wholly down waits for nothing": {
			edit: both, then: acts{allDown},
		},
	}.check(t, policy.Turns)
}

func TestOnePodAtATime(t *testing.T) {
	after := func(status string) acts {
		return acts{fixture.Edit(fixture.EditCold), fixture.FirstRestart, fixture.PatchSet("cold", "status: "+status)}
	}
	situations{
		"a pod that has stayed ready frees the next": {
			then: after("{}"),
		},
		"one that is down does not": {
			then: after("{readyReplicas: 2}"), want: []string{"cold: PodNotReady blocks NextPod"},
		},
		"nor one that has just become ready": {
			then: after("{availableReplicas: 2}"), want: []string{"cold: PodNotReady blocks NextPod"}, says: "10 s",
		},
		"nor one that has yet to be replaced": {
			then: after("{updatedReplicas: 0, currentReplicas: 3}"), want: []string{"cold: PodNotReady blocks NextPod"},
		},
		"nor one that is terminating": {
			then: after("{currentReplicas: 1}"), want: []string{"cold: PodNotReady blocks NextPod"},
		},
		"nor a status that is out of date": {
			then: after("{observedGeneration: 1}"), want: []string{"cold: PodNotReady blocks NextPod"},
		},
		"outside a rollout nothing is held": {
			then: acts{fixture.Ready("cold", 2)},
		},
	}.check(t, policy.OnePodAtATime)
}
