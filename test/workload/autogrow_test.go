//go:build druid

package workload

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

// growingSpec takes the release. Each segment has one copy, so a full tier has no room to move any.
const growingSpec = `
version: %s
size: nano
monitoring: {disabled: true}
rules:
  default: [{type: loadForever, tieredReplicants: {_default_tier: 1}}]
groups:
  coordinator: {}
  broker: {}
  router: {}
  middlemanager: {}
  historical: {replicas: 2, volumes: {data: {size: 1Mi, autoGrow: {upTo: 20Mi, minInterval: 1s}}}}
`

func TestDisksGrowByThemselves(t *testing.T) {
	inTurn(t)
	c := newCluster(t, "wiki")
	c.ns.Patience *= 2 // one wait covers growth, spare pods, a rollout and a drain
	early, flood := newDataset("early", 5000), newDataset("flood", 80_000)
	c.create(t, fmt.Sprintf(growingSpec, newest.Version))
	c.waitReady(t)
	c.load(t, early)
	firstLimit := c.cacheLimit(t, "wiki-historical-0")

	c.underQueries(t, []*dataset{early}, func() {
		c.load(t, flood)
		c.waitSums(t, flood)
		c.waitCondition(t, api.RestartPending, metav1.ConditionFalse)
		c.waitReady(t)
		c.waitGone(t, "wiki-historical-2")
	})

	c.waitSteady(t, flood)
	var served int64
	for _, server := range get[[]struct{ CurrSize, MaxSize int64 }](t, c, c.router("/druid/coordinator/v1/servers?simple")) {
		served += server.CurrSize
		assert.Greater(t, server.MaxSize, firstLimit)
		assert.Less(t, server.MaxSize, int64(20<<20))
	}
	assert.Greater(t, served, 2*firstLimit, "the data fitted the first disks")
	found, err := c.ns.Cluster(t.Context(), c.name)
	require.NoError(t, err)
	assert.EqualValues(t, 1, found.Generation, "the spec was edited")
	t.Logf("%d bytes are served; each cache grew from %d to %d bytes", served, firstLimit, c.cacheLimit(t, "wiki-historical-0"))
	c.assertHealthyHistory(t)
}
