package hooks_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"druid-hooks.dev/druid-hooks/hooks"
	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/internal/rehearsal"
	"druid-hooks.dev/druid-hooks/internal/task"
)

const (
	postgres = `metadataStore: {postgresql: {host: pg, user: druid}}`
	s3       = `deepStorage: {s3: {bucket: segments, region: eu-west-1}}`
)

func TestAClusterAtRestGetsTheSameAnswerAnHourLater(t *testing.T) {
	f := running(t, "")
	before := f.requireNoWrite()
	before.requireCondition(api.Ready, "True", "AllPodsReady")
	before.requireCondition(api.Reconciling, "False", "AtRest")

	f.Now = f.Now.Add(time.Hour)
	after := f.requireNoWrite()

	first, err := hooks.Encode(before.Response)
	require.NoError(t, err)
	second, err := hooks.Encode(after.Response)
	require.NoError(t, err)
	assert.Equal(t, string(first), string(second))
	assert.Empty(t, after.Changed)
	assert.Zero(t, after.ResyncAfterSeconds)
}

func TestBothHookVersionsGetTheSameAnswer(t *testing.T) {
	f := running(t, "")
	f.edit("groups: {cold: {volumes: {data: {size: 74Gi}}}}")
	v1 := f.sync()
	for _, byKind := range []map[string]map[string]json.RawMessage{f.Request.Children, f.Request.Related} {
		for kind, objects := range byKind {
			byKind[kind] = map[string]json.RawMessage{}
			for name, object := range objects {
				byKind[kind]["analytics/"+name] = object
			}
		}
	}
	assert.Equal(t, v1.Response, f.sync().Response)
}

func TestABadFieldOfAPodHoldsBackTheWholeRollout(t *testing.T) {
	for name, test := range map[string]struct{ before, edit, field, says string }{
		"a value of the wrong type":     {"", "groups: {cold: {taskSlots: many}}", "spec.groups.cold.taskSlots", "whole number"},
		"a spec that is no mapping":     {"", "groups: [cold]", "spec.groups", "mapping"},
		"an unknown field":              {"", "groups: {cold: {replica: 1}}", "spec.groups.cold.replica", "unknown field"},
		"a heap that does not fit":      {"", "groups: {cold: {heap: 1Ti}}", "spec.groups.cold.heap", "cold"},
		"a live group's role":           {"", "groups: {cold: {role: broker}}", "spec.groups.cold.role", "from historical to broker"},
		"a live group's StatefulSet":    {"", "groups: {cold: {statefulSetName: other}}", "spec.groups.cold.statefulSetName", "wiki-cold"},
		"a selector label":              {"", "podTemplate: {metadata: {labels: {app.kubernetes.io/name: x}}}", `spec.podTemplate.metadata.labels["app.kubernetes.io/name"]`, "selector"},
		"a dropped metadata store":      {postgres, "metadataStore: null", "spec.metadataStore", "empty Derby"},
		"a dropped deep storage":        {s3, "deepStorage: null", "spec.deepStorage", "empty volume"},
		"a renamed holder of Derby":     {s3, "groups: {coordinator: null, master: {role: coordinator}}", "spec.groups.master", "empty Derby"},
		"a renamed holder of segments":  {postgres, "groups: {boss: {role: coordinator}}", "spec.groups.boss", "empty deep storage"},
		"a cache larger than its disk":  {"", `groups: {hot: {properties: {druid.segmentCache.locations: [{path: /druid/data/c, maxSize: 300g}]}}}`, `spec.groups.hot.properties["druid.segmentCache.locations"]`, "300g (300000000000 bytes)"},
		"a cache on the read-only root": {"", `groups: {hot: {properties: {druid.segmentCache.locations: [{path: var/c, maxSize: 1g}]}}}`, `spec.groups.hot.properties["druid.segmentCache.locations"]`, "10Gi"},
	} {
		t.Run(name, func(t *testing.T) {
			f := running(t, test.before)
			f.edit(test.edit)
			f.edit("version: 34.0.0")
			a := f.requireNoWrite()
			a.requireCondition(api.SpecValid, "False", "InvalidSpec", test.field+": ", test.says)
			a.requireCondition(api.Stalled, "True", "InvalidSpec")
		})
	}
}

func TestAMoveToADatabaseThatNeverWorkedCanBeUndone(t *testing.T) {
	f := running(t, "")
	f.edit(postgres)
	f.step()
	f.edit("metadataStore: null")
	assert.Empty(t, f.sync().Faults)
}

func TestClaimsOfAnotherClusterAreRefused(t *testing.T) {
	f := running(t, "")
	f.relate(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-wiki-hot-a-0, labels: {app.kubernetes.io/instance: wiki-hot}}}`)
	f.edit("groups: {hot-a: {role: historical}}")
	f.requireNoWrite().requireCondition(api.SpecValid, "False", "InvalidSpec", "data-wiki-hot-a-0", "wiki-hot")
}

func TestPausedChangesNothingAndStillReports(t *testing.T) {
	f := running(t, "")
	f.edit("paused: true, version: 34.0.0, groups: {router: null, cold: {volumes: {data: {size: 74Gi}}}}")
	f.patchSet("broker", "status: {readyReplicas: 1}")
	a := f.requireNoWrite()
	a.requireCondition(api.Reconciling, "False", "Paused", "cold")
	a.requireCondition(api.Ready, "False", "PodsNotReady", "broker: 1 of 2")
	assert.Len(t, a.Status.VolumePatches, 3)
}

func TestANewClusterWaitsOneSyncForItsServiceAccount(t *testing.T) {
	f := fresh(t, "")
	f.patchParent(`metadata: {finalizers: [metacontroller.io/compositecontroller-druid-hooks], creationTimestamp: "2026-01-01T00:00:00Z"}`)
	assert.Empty(t, f.step().sets())
	assert.Len(t, f.step().sets(), 7)
}

func TestACopyKeepsItsSpecAndSaysHowToFreeIt(t *testing.T) {
	f := running(t, "minReplicas: {broker: 2}")
	sets := f.Request.Children[rehearsal.StatefulSets]
	sets["mine"] = f.patched(sets["wiki-broker"], "{metadata: {name: mine}, spec: {replicas: 7}}")
	config := f.sync().set("broker").Spec.Template.Spec.Volumes[0].ConfigMap.Name

	f.edit("groups: {broker: {replicas: 1, properties: {a: b}}}")
	a := f.settle()

	assert.EqualValues(t, 7, *a.sets()["mine"].Spec.Replicas)
	assert.EqualValues(t, 1, a.replicas("broker"))
	assert.Contains(t, childrenOf[corev1.ConfigMap](a, "ConfigMap"), config, "the copy's pods still need it")
	assert.Contains(t, strings.Join(a.Status.Warnings, "\n"), "kubectl label -n analytics StatefulSet mine controller-uid-")
	a.requireCondition(api.FloorHeld, "False", "StoodDown", "mine")
}

func TestANameThatSomebodyElseHoldsIsLeftOutAndReported(t *testing.T) {
	f := fresh(t, "")
	f.relate(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: wiki-router}}`)
	f.relate(`{apiVersion: v1, kind: Service, metadata: {name: wiki-broker}}`)
	a := f.settle()
	assert.NotContains(t, a.sets(), "wiki-router")
	assert.NotContains(t, childrenOf[corev1.Service](a, "Service"), "wiki-broker")
	a.requireCondition(api.Stalled, "True", "NameTaken", "StatefulSet named wiki-router", "Service named wiki-broker")
}

func TestNoEnsembleStartsOnAStrangersList(t *testing.T) {
	f := fresh(t, "")
	f.Request.Parent = f.patched(f.Request.Parent, "metadata: {finalizers: [metacontroller.io/compositecontroller-druid-hooks]}")
	f.relate(`{apiVersion: v1, kind: ConfigMap, metadata: {name: wiki-zookeeper-members}}`)
	f.relate(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: wiki-druid}}`)
	a := f.sync()
	assert.NotContains(t, a.sets(), "wiki-zookeeper")
	assert.Contains(t, a.sets(), "wiki-cold", "an account that was made beforehand is used at once")
	assert.Empty(t, childrenOf[corev1.ServiceAccount](a, "ServiceAccount"))
	a.requireCondition(api.Stalled, "True", "NameTaken", "ConfigMap named wiki-zookeeper-members")
}

func TestOrphansAreRelabelledBeforeAnythingIsCreated(t *testing.T) {
	old := running(t, "")
	f := fresh(t, "")
	f.Request.Related[rehearsal.StatefulSets] = maps.Clone(old.Request.Children[rehearsal.StatefulSets])

	a := f.untilJob()

	assert.Empty(t, a.sets())
	a.requireCondition(api.Ready, "False", "Adopting")
	objects := a.plan().Adopt.Objects
	assert.Contains(t, objects, task.Target{APIVersion: "v1", Resource: "configmaps", Name: "wiki-cold-cache"})
	assert.Equal(t, "statefulsets", objects[len(objects)-1].Resource, "StatefulSets go last")
}

func TestUnderServerSideApplyOnlyClaimsGrow(t *testing.T) {
	f := running(t, "")
	f.patchSet("cold", "metadata: {managedFields: [{manager: somebody, operation: Apply}]}")
	f.sync().requireCondition(api.Stalled, "False", "NotStalled")
	force := func() {
		f.patchSet("cold", "metadata: {managedFields: [{operation: Apply}], annotations: {metacontroller.k8s.io/last-applied-configuration: null}}")
	}
	force()
	before := f.sync()
	f.edit("restartedAt: now, groups: {router: null, hot: {replicas: 5}, cold: {volumes: {data: {size: 74Gi}}}}")

	f.step()
	force()
	a := f.sync()

	a.requireCondition(api.Stalled, "True", "ServerSideApply", "--apply-strategy=dynamic-apply")
	assert.Equal(t, before.sets(), a.sets())
	assert.NotEmpty(t, a.plan().Grow.Patches)
	assert.Nil(t, a.plan().Grow.Replace)
}

func TestSecurityIsSwitchedOnlyWhileStopped(t *testing.T) {
	f := running(t, "")
	f.edit("tls: {secretName: druid-tls}")
	f.requireNoWrite().requireCondition(api.SpecValid, "False", "InvalidSpec", "spec.tls", "spec.stopped")
	for _, stopped := range []string{"true", "false"} {
		f.edit("stopped: " + stopped)
		require.Empty(t, f.settle().Faults)
	}
}

func TestARequestThatCannotBeReadIsAnError(t *testing.T) {
	parent := string(toJSON(t, tiered))
	for name, test := range map[string]struct{ body, says string }{
		"no parent":           {`{}`, `no "parent"`},
		"another kind":        {`{"parent":{"apiVersion":"v1","kind":"Pod"}}`, "must be DruidCluster"},
		"a null child":        {`{"parent":` + parent + `,"children":{"Service.v1":{"a":null}}}`, `children["Service.v1"]["a"]`},
		"a misshapen child":   {`{"parent":` + parent + `,"children":{"StatefulSet.apps/v1":{"a":{"spec":{"replicas":"x"}}}}}`, "replicas"},
		"a child given twice": {`{"parent":` + parent + `,"children":{"Service.v1":{"a":{},"ns/a":{}}}}`, "twice"},
		"an endless quantity": {`{"parent":` + parent + `,"related":{"PersistentVolumeClaim.v1":{"a-0":{"status":{"capacity":{"storage":"1e-999999999"}}}}}}`, "quantity"},
	} {
		t.Run(name, func(t *testing.T) {
			request, err := hooks.DecodeRequest([]byte(test.body))
			if err == nil {
				_, err = testHooks.Sync(request, epoch)
			}
			require.ErrorIs(t, err, hooks.ErrUnreadable)
			assert.ErrorContains(t, err, test.says)
		})
	}
}

func TestCustomizeStaysInTheNamespaceAndNeedsNoValidSpec(t *testing.T) {
	f := fresh(t, "groups: 5")
	response, err := testHooks.Customize(&f.Request)
	require.NoError(t, err)
	namespaces := map[string]string{}
	for _, rule := range response.RelatedResources {
		namespaces[rule.Resource] = rule.Namespace
	}
	assert.Equal(t, map[string]string{
		"persistentvolumeclaims": "analytics", "statefulsets": "analytics", "horizontalpodautoscalers": "analytics", "services": "analytics", "storageclasses": "",
		"serviceaccounts": "analytics", "resourcequotas": "analytics", "configmaps": "analytics",
	}, namespaces)
}
