//go:build druid

package workload

import (
	"fmt"
	"testing"
)

// twoTiersSpec takes the release. Each tier has the only copies of half the days.
const twoTiersSpec = `
version: %s
size: nano
monitoring: {disabled: true}
rules:
  default:
  - {type: loadByInterval, interval: 2024-01-01/2024-01-04, tieredReplicants: {hot: 1}}
  - {type: loadForever, tieredReplicants: {cold: 1}}
groups:
  coordinator: {}
  broker: {}
  router: {}
  hot: {role: historical, tier: hot}
  cold: {role: historical, tier: cold, podTemplate: %s}
  middlemanager: {replicas: %d}
`

// lateTier is a cluster whose cold tier starts 40 s after the rest.
type lateTier struct {
	*cluster
	data *dataset
	// more is added to its spec.
	more string
}

func newLateTier(t *testing.T, more string) lateTier {
	c := lateTier{newCluster(t, "wiki"), newDataset("edits", 5000), more}
	c.create(t, fmt.Sprintf(twoTiersSpec, newest.Version, "{}", 1)+more)
	c.waitReady(t)
	c.load(t, c.data)
	c.waitSegmentsOn(t, c.data, days/2, "wiki-hot-0", "wiki-cold-0")
	return c
}

func (c lateTier) apply(t *testing.T) {
	c.create(t, fmt.Sprintf(twoTiersSpec, newest.Version, startingLate(), 0)+c.more)
}

func (c lateTier) stopAndStart(t *testing.T) {
	c.edit(t, "stopped: true")
	c.waitNoPods(t)
	c.apply(t)
	c.edit(t, "stopped: null")
}

func (c lateTier) makeAgainOnEmptyDisks(t *testing.T) {
	c.kubectl(t, "delete", "druidcluster", c.name, "--timeout", c.ns.Patience.String())
	c.waitNoPods(t)
	c.kubectl(t, "delete", "pvc", "data-wiki-hot-0", "data-wiki-cold-0")
	c.apply(t)
}

func TestStartsWithALateTier(t *testing.T) {
	inTurn(t)
	c := newLateTier(t, "")
	noShortAnswerAfter := func(start func(*testing.T)) func(*testing.T) {
		return func(t *testing.T) {
			c.throughOutage(t, []*dataset{c.data}, func() {
				start(t)
				c.waitGate(t, "SegmentsNotServed", "wiki-broker-0", "unserved segments of edits")
				c.waitReady(t)
			})
		}
	}
	step(t, "a stop and a start", noShortAnswerAfter(c.stopAndStart))
	step(t, "made again on empty disks", noShortAnswerAfter(c.makeAgainOnEmptyDisks))
	c.assertHealthyHistory(t)
}
