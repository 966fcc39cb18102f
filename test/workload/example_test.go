//go:build druid

package workload

import (
	"maps"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"druid-hooks.dev/druid-hooks/test/images"
)

func TestSmallestExample(t *testing.T) {
	inTurn(t)
	manifest := readPage(t, "examples/smallest.yaml")
	shown := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(readPage(t, "README.md"))
	require.NotNil(t, shown)
	require.YAMLEq(t, manifest, shown[1], "the README shows another cluster")
	if newest.Version != images.Newest.Version {
		// DRUID_HOME holds another release.
		manifest = regexp.MustCompile(`(?m)^  version: .*`).ReplaceAllString(manifest, "  version: "+newest.Version)
	}
	c := newCluster(t, "wiki")
	data := newDataset("edits", 20_000)
	var task string
	assertNothingLost := func(t *testing.T) {
		c.waitReady(t)
		c.waitSums(t, data)
		assert.Contains(t, c.taskLog(t, task), "Task completed with status")
	}

	step(t, "loads data, sums it and keeps the task log", func(t *testing.T) {
		require.NoError(t, c.ns.Apply(t.Context(), manifest))
		c.waitReady(t)
		task = c.load(t, data)
		assertNothingLost(t)
		// This node does not enforce them.
		assert.NotEmpty(t, c.kubectl(t, "get", "networkpolicies", "-o", "jsonpath={.items[*].metadata.name}"))
	})
	step(t, "survives the deletion of every pod", func(t *testing.T) {
		c.replacePods(t, slices.Collect(maps.Keys(c.starts()))...)
		assertNothingLost(t)
	})
	step(t, "stops and starts", func(t *testing.T) {
		c.edit(t, "stopped: true")
		c.waitNoPods(t)
		c.edit(t, "stopped: null")
		assertNothingLost(t)
	})
	step(t, "is deleted and applied again", func(t *testing.T) {
		c.kubectl(t, "delete", "druidcluster", c.name, "--timeout", c.ns.Patience.String())
		c.waitNoPods(t)
		require.NoError(t, c.ns.Apply(t.Context(), manifest))
		assertNothingLost(t)
	})
	c.assertHealthyHistory(t)
}
