package policy_test

import (
	"testing"

	"druid-hooks.dev/druid-hooks/hooks/policy"
	"druid-hooks.dev/druid-hooks/test/fixture"
)

func TestAutoscalers(t *testing.T) {
	scaler := func(minimum, metadata string) fixture.Act {
		return fixture.Relate(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: brokers, ` + metadata + `},
spec: {minReplicas: ` + minimum + `, scaleTargetRef: {kind: StatefulSet, name: wiki-broker}}}`)
	}
	const autoscaled = "minReplicas: {broker: 2}, groups: {broker: {autoscaled: true}}"
	situations{
		"one that stays on the floor is left alone": {
			before: autoscaled, then: acts{scaler("2", "")},
		},
		"one that may go under the floor is named": {
			before: autoscaled, then: acts{scaler("1", "")}, want: []string{"FloorHeld Notice AutoscalerBelowFloor"},
			says: "spec.minReplicas of the HorizontalPodAutoscaler brokers (now 1) by 1",
		},
		"KEDA's is named by its ScaledObject": {
			before: autoscaled, then: acts{scaler("1", "ownerReferences: [{kind: ScaledObject, name: load}]")},
			want: []string{"FloorHeld Notice AutoscalerBelowFloor"},
			says: "spec.minReplicaCount of the ScaledObject load",
		},
		"another group of the role counts towards the floor": {
			before: autoscaled, edit: "groups: {query: {role: broker}}", then: acts{scaler("1", "")},
		},
		"one on a group that is not autoscaled gets a warning": {
			then: acts{scaler("1", "")}, want: []string{"warning"}, says: "spec.groups.broker.autoscaled",
		},
		"none matters to a stopped cluster": {
			before: autoscaled, edit: "stopped: true", then: acts{scaler("1", "")},
		},
	}.check(t, policy.Autoscalers)
}
