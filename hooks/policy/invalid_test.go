package policy_test

import (
	"testing"

	"druid-hooks.dev/druid-hooks/hooks/policy"
	"druid-hooks.dev/druid-hooks/test/fixture"
)

func TestInvalidSpec(t *testing.T) {
	kept := func(groups ...string) (lines []string) {
		for _, group := range groups {
			lines = append(lines, group+": InvalidSpec blocks Create NewTemplate")
		}
		return lines
	}
	druid := kept("broker", "cold", "coordinator", "hot", "middlemanager", "router")
	const badHeap = "groups: {cold: {heap: 1Ti}}"
	situations{
		"a valid spec keeps nothing": {
			edit: fixture.Upgrade,
		},
		"a new cluster is made whole or not at all": {
			fresh: true, before: badHeap, want: []string{"freeze InvalidSpec"},
		},
		"a doubt about stopped freezes all": {
			edit: "stopped: maybe", want: []string{"freeze InvalidSpec"},
		},
		"a group's fault keeps that group":                              {edit: badHeap, want: kept("cold")},
		"it keeps the others from an edit that must reach all in order": {edit: fixture.Upgrade + ", " + badHeap, want: druid},
		"a fault of the cluster's keeps every Druid group":              {edit: "version: nonsense", want: druid},
		"ZooKeeper's keeps only ZooKeeper": {
			edit: "zookeeper: {image: 'not an image'}", want: kept("zookeeper"),
		},
		"a new group with a faulty count is not created": {
			edit: "groups: {warm: {role: historical, replicas: -1}}", want: []string{"warm: InvalidSpec blocks Create"},
		},
		"a fault that reaches no pod keeps none": {
			edit: "progressDeadline: soon",
		},
	}.check(t, policy.InvalidSpec)
}
