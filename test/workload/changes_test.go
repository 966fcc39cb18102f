//go:build druid

package workload

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

const pairsSpec = `
version: %s
size: nano
zookeeper: {connectFrom: {secretKeyRef: {name: zookeeper, key: connect}}}
rules:
  datasources:
    single: [{type: loadForever, tieredReplicants: {_default_tier: 1}}]
groups:
  coordinator: {}
  broker: {replicas: 2}
  router: {replicas: 2}
  middlemanager: {replicas: 2}
  historical: {replicas: 2, volumes: {data: {size: 10Gi}}}
`

func TestChangesUnderQueries(t *testing.T) {
	t.Parallel()
	scenario := t
	c := newCluster(t, "wiki")
	historicals := []string{"wiki-historical-0", "wiki-historical-1"}
	// Druid's default rule gives edits two copies.
	edits, drained, single := newDataset("edits", 20_000), newDataset("drained", 20_000), newDataset("single", 20_000)

	step(t, "starts with two pods of each serving role", func(t *testing.T) {
		c.start(t, ownZooKeeper("zookeeper:2181/discovered\n"))
		c.create(t, fmt.Sprintf(pairsSpec, newest.Version))
		c.waitReady(t)
		c.load(t, edits)
		c.waitSegmentsOn(t, edits, days, historicals...)
	})

	var smallCache int64
	var first *ingestion
	step(t, "a disk grows and nothing restarts", func(t *testing.T) {
		first = c.startIngestion(t, scenario, drained)
		smallCache = c.cacheLimit(t, historicals[0])
		assert.Less(t, smallCache, int64(10<<30))
		before := c.starts()
		c.underQueries(t, []*dataset{edits}, func() {
			c.edit(t, "groups: {historical: {volumes: {data: {size: 20Gi}}}}")
			c.waitCondition(t, api.RestartPending, metav1.ConditionTrue)
			c.waitCondition(t, api.VolumesReady, metav1.ConditionTrue)
			c.waitReady(t)
		})
		assert.Equal(t, "20Gi", c.kubectl(t, "get", "statefulset", "wiki-historical", "-o",
			"jsonpath={.spec.volumeClaimTemplates[0].spec.resources.requests.storage}"))
		assert.Equal(t, before, c.starts())
	})

	step(t, "everything restarts, a Historical comes back empty, and no query or task fails", func(t *testing.T) {
		worker := c.waitRunning(t, first)
		before := c.druidStarts()
		var second *ingestion
		c.underQueries(t, []*dataset{edits}, func() {
			c.edit(t, fmt.Sprintf("{restartedAt: now, groups: {historical: {podTemplate: %s}}}", emptying(historicals[1])))
			c.assertWaitsForTheEmptyDisk(t, edits, historicals[1], historicals[0])
			c.assertDrains(t, worker, first)
			// The second task needs a worker that was drained, and runs on while the Overlord restarts.
			c.waitStarts(t, "wiki-broker-1", before["wiki-broker-1"]+1)
			second = c.startIngestion(t, t, single)
			c.waitRunning(t, second)
			require.Equal(t, before["wiki-coordinator-0"], c.starts()["wiki-coordinator-0"],
				"the Overlord restarted before the task began")
			c.waitStarts(t, "wiki-coordinator-0", before["wiki-coordinator-0"]+1)
			c.waitReady(t)
		})
		second.finish()
		c.waitTaskSucceeds(t, first.id)
		c.waitTaskSucceeds(t, second.id)
		c.waitSums(t, drained, single)

		delete(before, "zookeeper")
		assert.Len(t, before, 9)
		for pod, starts := range before {
			assert.Equal(t, starts+1, c.starts()[pod], "starts of %s", pod)
		}
		for _, pod := range []string{"wiki-middlemanager-0", "wiki-middlemanager-1"} {
			enabled, err := c.workerIsEnabled(t.Context(), pod)
			require.NoError(t, err)
			assert.True(t, enabled, pod)
		}
		t.Logf("%d pods restarted; 2 tasks ran meanwhile, 0 failed", len(before))
	})

	step(t, "after the restart Druid reports the larger cache", func(t *testing.T) {
		for _, pod := range historicals {
			assert.InEpsilon(t, 2*smallCache, c.cacheLimit(t, pod), 0.001, pod)
		}
		c.waitCondition(t, api.RestartPending, metav1.ConditionFalse)
	})

	step(t, "a Historical hands its segments over before it goes", func(t *testing.T) {
		onlyThere, err := c.segmentsOn(t.Context(), historicals[1], single)
		require.NoError(t, err)
		require.NotEmpty(t, onlyThere, "the Historical has nothing to hand over")
		c.underQueries(t, []*dataset{edits, single}, func() {
			c.edit(t, "groups: {historical: {replicas: 1}}")
			c.waitGone(t, historicals[1])
			c.waitReady(t)
		})
		c.waitSegmentsOn(t, single, days, historicals[0])
		c.waitNoneDecommissioning(t)
		t.Logf("%d segments moved", len(onlyThere))
	})
	c.assertHealthyHistory(t)
}

// assertWaitsForTheEmptyDisk keeps a restarted Historical empty for longer than a rollout that goes by readiness would wait.
func (c *cluster) assertWaitsForTheEmptyDisk(t *testing.T, data *dataset, emptied, next string) {
	t.Helper()
	c.waitTerminating(t, emptied)
	c.pauseCoordination(t, true)
	c.waitGate(t, "OnlyCopies", "the only copies of "+data.name+" on "+next)
	c.waitSegmentsOn(t, data, 0, emptied)
	time.Sleep(10 * time.Second)
	assert.Empty(t, c.kubectl(t, "get", "pod", next, "-o", "jsonpath={.metadata.deletionTimestamp}"))
	c.pauseCoordination(t, false)
}

// assertDrains waits for the worker's turn, sees it wait for its task, and then lets the task end.
func (c *cluster) assertDrains(t *testing.T, worker string, task *ingestion) {
	t.Helper()
	starts := c.starts()[worker]
	c.eventually(t, func(ctx context.Context) error {
		enabled, err := c.workerIsEnabled(ctx, worker)
		if enabled {
			err = fmt.Errorf("%s still takes tasks", worker)
		}
		return err
	})
	time.Sleep(8 * time.Second) // a worker with no task would be gone by now
	assert.Equal(t, starts, c.starts()[worker], "the worker did not wait for its task")
	assert.Equal(t, []string{task.id},
		get[[]string](t, c, "http://"+c.server(worker, api.MiddleManager)+"/druid/worker/v1/tasks"))
	task.finish()
}

func (c *cluster) workerIsEnabled(ctx context.Context, pod string) (bool, error) {
	server := c.server(pod, api.MiddleManager)
	var enabled map[string]bool
	err := c.call(ctx, "http://"+server+"/druid/worker/v1/enabled", nil, &enabled)
	if _, named := enabled[server]; err == nil && !named {
		err = fmt.Errorf("the answer %v does not name %s", enabled, server)
	}
	return enabled[server], err
}

func (c *cluster) waitStarts(t *testing.T, pod string, starts int) {
	t.Helper()
	c.eventually(t, func(context.Context) error {
		if now := c.starts()[pod]; now < starts {
			return fmt.Errorf("%s has started %d times, not %d", pod, now, starts)
		}
		return nil
	})
}

// In a namespace that is being deleted, ZooKeeper goes at the same time as the other pods.
func TestPodsStopWithoutZooKeeper(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "wiki")
	c.start(t, ownZooKeeper(""))
	c.create(t, "version: "+newest.Version+`
size: nano
zookeeper: {connect: zookeeper:2181}
monitoring: {disabled: true}
deepStorage: {volume: {claimName: shared}}
groups: {coordinator: {replicas: 0}, broker: {replicas: 0}, middlemanager: {}, historical: {}}`)
	require.NoError(t, c.ns.Apply(t.Context(), `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: shared},
  spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}`))
	c.waitPodReady(t, "wiki-middlemanager-0")
	c.waitPodReady(t, "wiki-historical-0")
	c.deletePods(t, "zookeeper")
	c.waitGone(t, "zookeeper")

	began := time.Now()
	c.edit(t, "stopped: true")
	c.replacePods(t, "wiki-historical-0") // its grace period is 30 minutes
	t.Logf("the Historical took %s to go", time.Since(began).Round(time.Second))
	c.ns.Patience = 12 * time.Minute // the worker's is 81
	c.waitGone(t, "wiki-middlemanager-0")
	t.Logf("the worker took %s to go", time.Since(began).Round(time.Second))
}
