//go:build druid

package workload

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

func TestDruidOnAChangingEnsemble(t *testing.T) {
	inTurn(t)
	c := newCluster(t, "wiki")
	edits, later := newDataset("edits", 5000), newDataset("later", 5000)

	step(t, "Druid stays up while the ensemble grows and gets new addresses", func(t *testing.T) {
		c.create(t, "size: nano\nversion: "+newest.Version)
		c.waitReady(t)
		before := c.druidStarts()
		c.resize(t, 3)
		c.replacePods(t, c.member(0), c.member(1), c.member(2))
		c.waitPodReady(t, c.member(0))
		c.waitMembers(t, 3)
		c.load(t, edits)
		c.waitSums(t, edits)
		assert.Equal(t, before, c.druidStarts())
	})

	step(t, "two empty members and a survivor form no quorum", func(t *testing.T) {
		c.loseDisks(t, 1, 2)
		c.waitCondition(t, api.QuorumHealthy, metav1.ConditionFalse, "QuorumLost", "0 of 3", "zookeeper-recovery.md")
		assert.Never(t, func() bool {
			condition, err := c.ns.Condition(t.Context(), c.name, api.QuorumHealthy)
			return err == nil && condition.Status != metav1.ConditionFalse
		}, 25*time.Second, time.Second)
	})

	step(t, "the playbook brings Druid back", func(t *testing.T) {
		c.follow(t, readPage(t, "docs/zookeeper-recovery.md"), 5)
		c.waitSums(t, edits)
	})

	step(t, "Druid stays up while the ensemble shrinks", func(t *testing.T) {
		before := c.druidStarts()
		c.resize(t, 1)
		c.load(t, later)
		c.waitSums(t, edits, later)
		assert.Equal(t, before, c.druidStarts())
	})
	c.assertHealthyHistory(t)
}
