//go:build druid

package workload

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These repeat two other tests with the protection off, and so show that those can fail.

const allowingPartialResults = "rollout: {partialResults: Allow}\n"

func TestAllowGivesShortAnswersAtAStart(t *testing.T) {
	inTurn(t)
	c := newLateTier(t, allowingPartialResults)
	shortAnswersAfter := func(start func(*testing.T)) func(*testing.T) {
		return func(t *testing.T) {
			_, short := c.queryDuring(t, []*dataset{c.data}, func() {
				start(t)
				c.waitReady(t)
			})
			assert.NotEmpty(t, short)
		}
	}
	step(t, "a stop and a start", shortAnswersAfter(c.stopAndStart))
	step(t, "made again on empty disks", shortAnswersAfter(c.makeAgainOnEmptyDisks))
}

func TestAllowGivesShortAnswersPastAnEmptyDisk(t *testing.T) {
	inTurn(t)
	c, edits := newCluster(t, "wiki"), newDataset("edits", 5000)
	c.create(t, allowingPartialResults+"version: "+newest.Version+`
size: nano
monitoring: {disabled: true}
groups: {coordinator: {}, broker: {}, router: {}, middlemanager: {}, historical: {replicas: 2}}`)
	c.waitReady(t)
	c.load(t, edits)
	c.waitSegmentsOn(t, edits, days, "wiki-historical-0", "wiki-historical-1")

	// The emptied pod is slow to fill, and then stuck. With nothing on it, queries would fail and not be short.
	slowly := object{"smartSegmentLoading": false, "replicationThrottleLimit": 1, "maxSegmentsToMove": 0}
	require.NoError(t, c.call(t.Context(), c.router("/druid/coordinator/v1/config"), slowly, new(string)))
	_, short := c.queryDuring(t, []*dataset{edits}, func() {
		c.edit(t, fmt.Sprintf("groups: {historical: {podTemplate: %s}}", emptying("wiki-historical-1")))
		c.waitStarts(t, "wiki-historical-1", 2)
		c.waitSomeSegmentsOn(t, edits, "wiki-historical-1")
		c.pauseCoordination(t, true)
		c.waitReady(t)
		c.pauseCoordination(t, false)
	})
	assert.NotEmpty(t, short)
}
