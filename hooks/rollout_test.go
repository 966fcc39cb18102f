package hooks_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

const (
	oldImage = "apache/druid:33.0.0"
	newImage = "apache/druid:34.0.0"
)

func TestWhatRestartsAndInWhichOrder(t *testing.T) {
	cold, hot := []string{"wiki-cold-2", "wiki-cold-1", "wiki-cold-0"}, []string{"wiki-hot-1", "wiki-hot-0"}
	worker, brokers := []string{"wiki-middlemanager-0"}, []string{"wiki-broker-1", "wiki-broker-0"}
	router, coordinator := []string{"wiki-router-0"}, []string{"wiki-coordinator-0"}
	everything := slices.Concat(cold, hot, worker, brokers, router, coordinator)
	for name, test := range map[string]struct {
		before, edit string
		want         []string
	}{
		"an upgrade":              {edit: "version: 34.0.0", want: everything},
		"a downgrade":             {edit: "version: 32.0.1", want: slices.Concat(coordinator, router, brokers, worker, cold, hot)},
		"restartedAt":             {edit: "restartedAt: now", want: everything},
		"restartedAt cleared":     {before: "restartedAt: then", edit: "restartedAt: null"},
		"one group's property":    {edit: "groups: {hot: {properties: {a: b}}}", want: hot},
		"the database's user":     {before: postgres, edit: "metadataStore: {postgresql: {user: other}}", want: coordinator},
		"a label for all":         {edit: "podTemplate: {metadata: {labels: {team: a}}}", want: append([]string{"wiki-zookeeper-0"}, everything...)},
		"more replicas":           {edit: "groups: {broker: {replicas: 3}}"},
		"a new group":             {edit: "groups: {warm: {role: historical}}"},
		"a larger ensemble":       {edit: "zookeeper: {replicas: 5}"},
		"an edit with a new disk": {edit: "groups: {hot: {properties: {a: b}, volumes: {data: {size: 11Gi}}}}", want: hot},
	} {
		t.Run(name, func(t *testing.T) {
			f := running(t, test.before)
			f.edit(test.edit)
			a := f.settle()
			assert.Equal(t, test.want, f.restarted())
			a.requireCondition(api.Ready, "True", "AllPodsReady")
		})
	}
}

func TestANewDruidHooksImageRestartsNoDruidPod(t *testing.T) {
	f := running(t, "")
	f.Hooks.Image = "druid-hooks:next"
	f.settle()
	assert.Empty(t, f.restarted())
}

// atFirstPod has given the new version to the first pod of the first group.
func atFirstPod(t *testing.T) *fixture {
	f := running(t, "")
	f.edit("version: 34.0.0")
	for len(f.restarted()) == 0 {
		f.step()
		f.run()
	}
	return f
}

func TestABadChangeStopsAtItsFirstPod(t *testing.T) {
	f := atFirstPod(t)
	f.patchSet("cold", "status: {readyReplicas: 2}")
	f.step()
	f.Now = f.Now.Add(api.DefaultProgressDeadline)

	a := f.untilJob()
	a.requireCondition(api.Stalled, "True", "DeadlineExceeded", "cold", "wiki-cold-2")
	assert.EqualValues(t, 2, *a.set("cold").Spec.UpdateStrategy.RollingUpdate.Partition)
	assert.Equal(t, oldImage, a.image("hot"))
	assert.False(t, a.plan().Pods.Repair, "the pods that are left must not get the bad template")

	f.edit("version: 33.0.0")
	reverted := f.step()
	assert.Equal(t, oldImage, reverted.image("cold"))
	assert.Equal(t, appsv1.OnDeleteStatefulSetStrategyType, reverted.set("cold").Spec.UpdateStrategy.Type)
}

func TestNoReadyPodIsTakenDownWhileAnotherIsDown(t *testing.T) {
	for name, status := range map[string]string{
		"one is unready":      "{readyReplicas: 2}",
		"one is missing":      "{replicas: 2, readyReplicas: 2}",
		"one is terminating":  "{currentReplicas: 1}",
		"the status is stale": "{observedGeneration: 1}",
	} {
		t.Run(name, func(t *testing.T) {
			f := atFirstPod(t)
			f.patchSet("cold", "status: "+status)
			assert.EqualValues(t, 2, *f.sync().set("cold").Spec.UpdateStrategy.RollingUpdate.Partition)
		})
	}
}

func TestAGroupThatStaysDownNeitherWaitsNorIsWaitedFor(t *testing.T) {
	f := running(t, "")
	f.patchSet("coordinator", "status: {readyReplicas: 0}")
	f.patchSet("cold", "status: {readyReplicas: 0}")
	f.step()
	f.Now = f.Now.Add(time.Minute)
	f.edit("version: 34.0.0")
	a := f.sync()
	assert.Equal(t, newImage, a.image("coordinator"))
	assert.Equal(t, newImage, a.image("cold"))
	assert.Equal(t, newImage, a.image("hot"))
	assert.Equal(t, oldImage, a.image("broker"))
}

func TestAnOldConfigMapStaysUntilItsLastPodHasGone(t *testing.T) {
	f := running(t, "")
	old := f.sync().set("cold").Spec.Template.Spec.Volumes[0].ConfigMap.Name
	f.edit("groups: {cold: {properties: {a: b}}}")
	for len(f.restarted()) < 3 {
		require.Contains(t, childrenOf[corev1.ConfigMap](f.step(), "ConfigMap"), old)
		f.run()
	}
	assert.NotContains(t, childrenOf[corev1.ConfigMap](f.settle(), "ConfigMap"), old)
}

func TestWithoutAQuorumOnlyZooKeeperItselfChanges(t *testing.T) {
	f := running(t, "zookeeper: {replicas: 3}")
	f.patchSet("zookeeper", "status: {readyReplicas: 0}")
	f.edit("version: 34.0.0, zookeeper: {replicas: 5, image: 'zookeeper:mended', volumes: {data: {size: 3Gi}}}")
	a := f.sync()
	a.requireCondition(api.QuorumHealthy, "False", "QuorumLost", "0 of 3")
	assert.Equal(t, oldImage, a.image("cold"))
	assert.EqualValues(t, 3, a.replicas("zookeeper"))
	assert.Equal(t, "zookeeper:mended", a.image("zookeeper"))
	assert.Len(t, a.Status.VolumePatches, 3)
}
