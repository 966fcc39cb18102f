//go:build druid

package workload

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

const movesSpec = `
size: nano
monitoring: {disabled: true}
metadataStore:
  postgresql: {host: postgres, database: postgres, user: druid, passwordFrom: {secretKeyRef: {name: postgres, key: password}}}
`

const toS3 = `
deepStorage:
  s3:
    bucket: segments
    endpoint: http://s3:8333
    region: us-east-1
    accessKeyFrom: {secretKeyRef: {name: s3, key: accessKey}}
    secretKeyFrom: {secretKeyRef: {name: s3, key: secretKey}}
`

func TestMovingStores(t *testing.T) {
	inTurn(t)
	const cache = "data-wiki-historical-0"
	c := newCluster(t, "wiki")
	edits, more := newDataset("edits", 2_000), newDataset("more", 2_000)

	step(t, "leaving the default deep storage is refused", func(t *testing.T) {
		c.start(t, postgres("made-up"), s3Server(t, "druid-key", "made-up"))
		c.weedShell(t, "s3.bucket.create -name segments")
		c.create(t, "version: "+oldest.Version+movesSpec)
		c.waitReady(t)
		c.load(t, edits)
		c.waitSegmentsOn(t, edits, days, "wiki-historical-0")

		c.edit(t, toS3)
		c.waitCondition(t, api.SpecValid, metav1.ConditionFalse, "spec.deepStorage.previous.volume")
		c.waitSums(t, edits)
	})
	step(t, "old segments load again from the previous store, and new ones go to S3", func(t *testing.T) {
		c.edit(t, "{stopped: true, deepStorage: {previous: {volume: {}}}}")
		c.waitGone(t, "wiki-historical-0", "wiki-coordinator-0")
		c.kubectl(t, "delete", "pvc", cache)
		c.edit(t, "stopped: null")
		c.waitReady(t)
		c.load(t, more)
		c.waitSums(t, edits, more)
		assert.Equal(t, days, strings.Count(c.weedShell(t, "fs.tree /buckets/segments/segments"), "index.zip"))
	})
	step(t, "on other tables, the old segments are never served", func(t *testing.T) {
		c.edit(t, "{stopped: true, properties: {druid.metadata.storage.tables.base: other}}")
		c.waitGone(t, "wiki-historical-0", "wiki-coordinator-0")
		c.edit(t, "stopped: null")
		c.waitCondition(t, api.Stalled, metav1.ConditionTrue, "kubectl delete pvc", cache)
		c.waitPodReady(t, "wiki-coordinator-0")
		assert.NotContains(t, c.pods(t), "wiki-historical-0")

		c.kubectl(t, "delete", "pvc", cache)
		c.waitReady(t)
		segments, err := c.segmentsOn(t.Context(), "wiki-historical-0", edits)
		require.NoError(t, err)
		assert.Empty(t, segments)
	})
}
