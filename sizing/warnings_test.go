package sizing_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"druid-hooks.dev/druid-hooks/sizing"
)

func TestWarnings(t *testing.T) {
	group := func(name string, replicas int, req request) sizing.Group {
		return sizing.Group{Name: name, Role: req.Role, Replicas: replicas, Result: balance(t, req)}
	}
	alone := func(req request) []sizing.Group { return []sizing.Group{group("g", 1, req)} }
	broker := pod(sizing.Broker, 2, 8*GiB)
	for name, c := range map[string]struct {
		groups []sizing.Group
		want   []string
	}{
		"four Brokers exceed every kind of data server": {
			[]sizing.Group{
				group("b", 4, broker), group("hot", 2, historical), group("mm", 1, worker), group("ix", 1,
					pod(sizing.Indexer, 2, 8*GiB)),
			},
			[]string{
				"group hot: the Brokers can open 80 connections to each pod, which has 70 HTTP threads and should keep 10 " +
					"spare; set " + httpThreads + " to at least 90",
				"group mm: the Brokers can open 80 connections to each peon, which has 70 HTTP threads and should keep 10 " +
					"spare; set " + fork + httpThreads + " to at least 90",
				"group ix: the Brokers can open 80",
			}},
		"Broker groups add up": {
			[]sizing.Group{group("a", 2, broker), group("b", 1, broker.with(connections, "21")), group("hot", 1, historical)},
			[]string{"group hot: the Brokers can open 61 connections"}},
		"the remedy ends it":      {[]sizing.Group{group("b", 4, broker), group("hot", 1, historical.with(httpThreads, "90"))}, nil},
		"a group without pods":    {[]sizing.Group{group("b", 4, broker), group("hot", 0, historical)}, nil},
		"one slot in all":         {alone(worker.slots(1)), []string{"the cluster has one task slot"}},
		"one slot on each of two": {[]sizing.Group{group("mm", 2, worker.slots(1))}, nil},
		"a Broker short of threads": {
			alone(broker.with(connections, "50")), []string{"its 40 HTTP threads cannot use its 50 connections"},
		},
		"idle cores": {alone(historical.direct(182 * MiB)), []string{"only 3 of the 7 processing threads"}},
		"one merge buffer": {
			alone(historical.with(mergeBuffers, "1")), []string{"with 1 merge buffer, some groupBy queries fail"},
		},
		"a small heap":              {alone(historical.options("-Xmx128m")), []string{"-Xmx128m gives a heap of 128Mi"}},
		"a small peon":              {alone(worker.with(peonLine, "-Xmx128m")), []string{"gives a peon heap of 128Mi"}},
		"Druid's own MiddleManager": {alone(worker.options("-Xmx64m")), nil},
		"an idle percentage": {
			alone(historical.heap(GiB).options("-XX:MaxRAMPercentage=50")), []string{
				"has no effect, because heap fixes the heap",
			},
		},
		"an overridden property once": {
			alone(worker.options("-D"+httpThreads+"=80").with(httpThreads, "90")), []string{
				"the property " + httpThreads + " has no effect",
			},
		},
		"options in a file": {
			alone(historical.options("@/etc/jvm.options")), []string{"@/etc/jvm.options reads options from a file"},
		},
		"peon options in a variable": {alone(worker.with(peonLine, "${env:OPTS}")), []string{peonLine + " refers to a variable"}},
	} {
		t.Run(name, func(t *testing.T) {
			got := sizing.Warnings(c.groups)
			require.Len(t, got, len(c.want))
			for i, want := range c.want {
				assert.Contains(t, got[i], want)
			}
		})
	}
}
