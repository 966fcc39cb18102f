package scenarios

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

func TestTwoNamespacesCannotShareADatabase(t *testing.T) {
	first := begin(t)
	later := newScenario(t, shared)
	spec := fmt.Sprintf(`metadataStore: {postgresql: {host: pg.%s.svc, user: druid}}`, first.Name)
	first.create(spec)

	later.apply(spec)

	later.condition(api.SpecValid, no, first.Name+"/wiki")
	assert.Empty(t, later.sets())
	first.condition(api.SpecValid, yes)

	first.kubectl("delete", "druidcluster", "wiki")
	later.converged()
}

func TestAMoveToAnotherDatabase(t *testing.T) {
	const cache = "data-wiki-historical-0"
	s := begin(t)
	s.create(`{metadataStore: {postgresql: {host: pg, user: druid}}, groups: {historical: {}}}`)
	assertNothingReplaced, old := s.remember(), s.claim(cache).Annotations[api.CacheStoreMark]

	s.edit(`metadataStore: {postgresql: {database: other}}`)
	s.condition(api.SpecValid, no, "spec.metadataStore", "spec.stopped")
	s.linger()
	assertNothingReplaced()

	s.edit(`stopped: true`)
	s.statusMentions("kubectl delete pvc")
	s.podsGo()
	s.edit(`stopped: false`)
	s.condition(api.Stalled, yes, cache)
	s.podBecomes("wiki-coordinator-0", true)
	assert.Zero(t, s.replicas("wiki-historical"))
	s.until(func() error {
		if s.set("wiki-historical").Spec.VolumeClaimTemplates[0].Annotations[api.CacheStoreMark] == old {
			return fmt.Errorf("the claim template still names the database %s", old)
		}
		return nil
	})

	s.kubectl("delete", "pvc", cache)
	s.converged()
	assert.NotEqual(t, old, s.claim(cache).Annotations[api.CacheStoreMark])
	s.assertAtRest()
}
