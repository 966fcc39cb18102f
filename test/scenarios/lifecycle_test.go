package scenarios

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/test/controlplane"
	"druid-hooks.dev/druid-hooks/test/node"
)

// isReport tells the agent's own writes, which follow what Druid does, from those of the hook.
func isReport(w controlplane.Write) bool { return w.Verb == "patch" && w.Name == "wiki-report" }

func (s *scenario) assertNoChildWritten(since time.Time) {
	s.t.Helper()
	s.linger()
	assert.Empty(s.t, s.writesSince(since).Where(func(w controlplane.Write) bool {
		return w.Resource != "druidclusters" && w.Resource != "events" && !isReport(w)
	}).String())
}

func TestStopAndStart(t *testing.T) {
	s := begin(t)
	s.create("minReplicas: {historical: 1}" + everyRole)
	pods, claims, configMaps, change := s.podUIDs(), s.claimUIDs(), s.configMapCount(), s.watch()

	s.edit(`stopped: true`)

	s.podsGo()
	change.assertTeardownOrder()
	s.condition(api.Ready, no, "Stopped")
	s.condition(api.Reconciling, no)
	s.assertAtRest()
	assert.Equal(t, configMaps, s.configMapCount())
	assert.Empty(t, s.writesSince(time.Time{}).Of("delete", "services"))
	assert.Empty(t, s.writesSince(time.Time{}).Of("create", "jobs"), "a stop decommissions nothing")

	s.edit(`stopped: false`)

	s.converged()
	assert.Equal(t, names(pods), names(s.podUIDs()))
	assert.Equal(t, claims, s.claimUIDs())
}

func TestPauseChangesNothingAndStillReports(t *testing.T) {
	s := begin(t)
	s.create(coldTier)
	s.linger()
	start := time.Now()

	s.edit(`{paused: true, restartedAt: now, groups: {router: {}, cold: {replicas: 3, volumes: {data: {size: 74Gi}}}}}`)

	release := s.hold(node.Unready, node.Named("wiki-cold-0"))
	s.condition(api.Ready, no, "cold: 1 of 2 pods are ready")
	release()
	s.assertNoChildWritten(start)

	s.edit(`paused: false`)
	s.grown("wiki-cold", "74Gi", 3)
	s.podBecomes("wiki-router-0", true)
	s.converged()
}

func TestABadSpecChangesNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		spec, edit, undo string
		mentions         []string
	}{
		"two faults at once": {
			spec: coldTier, edit: `{properties: {druid.host: fixed}, groups: {broker: null}}`,
			undo:     `{properties: null, groups: {broker: {}}}`,
			mentions: []string{"druid.host", "broker"},
		},
		"selector label": {
			spec: coldTier, edit: `podTemplate: {metadata: {labels: {app.kubernetes.io/instance: other}}}`, undo: `podTemplate: null`,
			mentions: []string{"podTemplate", "app.kubernetes.io/instance"},
		},
		"role of a live group": {
			spec: `groups: {middlemanager: {}}`, edit: `groups: {middlemanager: {role: indexer}}`,
			undo:     `groups: {middlemanager: {role: null}}`,
			mentions: []string{"spec.groups.middlemanager.role", "indexer"},
		},
		"dropped metadata store": {
			spec: everyRole, edit: `{metadataStore: null, groups: {overlord: null}}`,
			undo:     `{metadataStore: {postgresql: {host: pg, user: druid}}, groups: {overlord: {}}}`,
			mentions: []string{"spec.metadataStore"},
		},
		"renamed holder of Derby": {
			spec: coldTier, edit: `groups: {coordinator: null, master: {role: coordinator}}`,
			undo:     `groups: {coordinator: {}, master: null}`,
			mentions: []string{"spec.groups.master", "empty Derby"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := begin(t)
			s.create(c.spec)
			s.linger()
			assertNothingReplaced, start := s.remember(), time.Now()

			s.edit("%s", c.edit)

			s.condition(api.SpecValid, no, c.mentions...)
			s.condition(api.Stalled, yes)
			s.assertNoChildWritten(start)
			s.edit("%s", c.undo)
			s.converged()
			assertNothingReplaced()
		})
	}
}

func TestABadValueLeavesTheFloorRepairAndStopWorking(t *testing.T) {
	s := begin(t)
	s.create(`{minReplicas: {broker: 2}, groups: {broker: {replicas: 2}, router: {}}}`)
	s.edit(`groups: {broker: {heap: 1Ti}}`)
	s.condition(api.SpecValid, no, "spec.groups.broker.heap")

	s.scale("wiki-broker", 0)
	s.replicasBecome("wiki-broker", 2)

	deleted := s.set("wiki-router").UID
	s.kubectl("delete", "statefulset", "wiki-router")
	eventually(s, "another StatefulSet", true, func() bool { return s.set("wiki-router").UID != deleted })
	s.podBecomes("wiki-router-0", true)

	s.edit(`stopped: true`)
	s.podsGo()
}
