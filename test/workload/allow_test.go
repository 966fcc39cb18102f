//go:build druid

package workload

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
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

func TestAllowGivesWrongAnswersPastAnEmptyDisk(t *testing.T) {
	inTurn(t)
	c, edits := newCluster(t, "wiki"), newDataset("edits", 5000)
	c.create(t, allowingPartialResults+"version: "+newest.Version+`
size: nano
monitoring: {disabled: true}
groups: {coordinator: {}, broker: {}, router: {}, middlemanager: {}, historical: {replicas: 2}}`)
	c.waitReady(t)
	c.load(t, edits)
	c.waitSegmentsOn(t, edits, days, "wiki-historical-0", "wiki-historical-1")

	_, short := c.queryDuring(t, []*dataset{edits}, func() {
		c.edit(t, fmt.Sprintf("groups: {historical: {podTemplate: %s}}", emptying("wiki-historical-1")))
		// The emptied pod gets half of the segments, as one does that is still loading.
		c.waitTerminating(t, "wiki-historical-1")
		c.pauseCoordination(t, true)
		c.waitTerminating(t, "wiki-historical-0")
		c.waitReady(t)
		c.pauseCoordination(t, false)
	})
	assert.NotEmpty(t, short)
}
