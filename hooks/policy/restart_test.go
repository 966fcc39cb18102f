package policy_test

import (
	"testing"

	"druid-hooks.dev/druid-hooks/hooks/policy"
	"druid-hooks.dev/druid-hooks/test/fixture"
)

// begun has given the first group its new template, and freed no pod.
var begun = acts{fixture.Step, fixture.Step, fixture.Run}

const oneHistorical = "groups: {hot: null, cold: {replicas: 1}}"

func TestRestarts(t *testing.T) {
	const editWorker = "groups: {middlemanager: {properties: {a: b}}}"
	situations{
		"a cluster at rest needs nothing": {},
		"a Historical waits for the agent": {
			edit: fixture.EditCold, then: begun, says: "the agent is checking",
			want: []string{"ask restart wiki-cold-2", "cold: OnlyCopies blocks Restart", "cold: batch of 0", "step cold/prepare-3"},
		},
		"and goes on its yes": {
			edit: fixture.EditCold, then: append(begun, fixture.Step, fixture.Run),
			want: []string{"ask restart wiki-cold-2", "cold: batch of 1"},
		},
		"under Allow it goes at once": {
			before: "rollout: {partialResults: Allow}", edit: fixture.EditCold, then: begun, want: []string{"cold: batch of 1"},
		},
		"so it does with no agent": {before: fixture.NoAgent, edit: fixture.EditCold, then: begun, want: []string{"cold: batch of 1"}},
		"the one Historical waits for the Brokers to stop": {
			before: oneHistorical, edit: fixture.EditCold, then: begun,
			want: []string{"cold: BrokersRunning blocks Restart", "cold: batch of 0"},
		},
		"a worker waits for a silent agent only for a minute": {
			edit: editWorker, then: begun, want: []string{
				"ask restart wiki-middlemanager-0", "middlemanager: TasksRunning blocks Restart", "middlemanager: batch of 0",
				"step middlemanager/prepare-1", "wake in 1m0s",
			},
		},
		"a Broker waits for nothing": {edit: "groups: {broker: {properties: {a: b}}}", then: begun, want: []string{"broker: batch of 1"}},
	}.check(t, policy.Restarts)
}

func TestStopQueries(t *testing.T) {
	situations{
		"one of several Historicals stops no Broker": {edit: fixture.EditCold, then: begun},
		"the one Historical does": {
			before: oneHistorical, edit: fixture.EditCold, then: begun, want: []string{"broker: at most 0", "step broker/stop-queries"},
		},
		"but not before its rollout has begun": {before: oneHistorical, edit: fixture.EditCold},
	}.check(t, policy.StopQueries)
}

func TestStart(t *testing.T) {
	const closed = "broker: SegmentsNotServed blocks ScaleOut"
	situations{
		"running Brokers are left alone":  {then: acts{fixture.Ready("cold", 0)}},
		"new ones wait for a Coordinator": {fresh: true, want: []string{closed}, says: "no Coordinator is ready"},
		"and then for the agent": {
			fresh: true, then: acts{fixture.Step, fixture.Run}, want: []string{closed, "ask start", "step broker/start"},
		},
		"its yes lets them start": {fresh: true, then: acts{fixture.Step, fixture.Run, fixture.Step, fixture.Run},
			want: []string{"ask start"}},
		"Allow needs no wait": {fresh: true, before: "rollout: {partialResults: Allow}"},
	}.check(t, policy.Start)
}
