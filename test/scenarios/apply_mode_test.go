package scenarios

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/test/harness"
	"druid-hooks.dev/druid-hooks/test/metacontroller"
)

func TestServerSideApplyHoldsBackAllButClaimsAndTeardown(t *testing.T) {
	needLocal(t)
	t.Parallel()
	serverSide := true
	s := newScenario(t, ownEnv(t, harness.Options{BeforeMetacontroller: func(_ context.Context, _ *harness.Env,
		options *metacontroller.Options) error {
		options.ServerSideApply = serverSide
		return nil
	}}))
	// Metacontroller may ask twice to remove its own annotation.
	s.expectedRejection = "the server rejected our request"
	switchMode := func() {
		s.Metacontroller.Stop()
		serverSide = !serverSide
		s.check(s.StartMetacontroller(s.ctx))
	}
	held := func() { s.condition(api.Stalled, yes, "ServerSideApply", "--apply-strategy=dynamic-apply") }

	t.Log("a new cluster gets no pods")
	s.apply(coldTier)
	held()
	s.linger()
	assert.Empty(t, s.sets())
	switchMode()
	s.converged()

	t.Log("a running cluster keeps its pods, and its claims grow")
	assertNothingReplaced, set := s.remember(), s.set("wiki-cold")
	switchMode()
	held()
	s.edit(`{zookeeper: {replicas: 3}, groups: {broker: {restartedAt: now}, cold: {replicas: 1, volumes: {data: {size: 74Gi}}}}}`)
	s.claimsReach("74Gi", "data-wiki-cold-0", "data-wiki-cold-1")
	s.until(s.unfinishedWork)
	s.assertAtRest()
	assertNothingReplaced()
	assert.Equal(t, set.UID, s.set("wiki-cold").UID)
	assert.Equal(t, set.Spec, s.set("wiki-cold").Spec)
	assert.Equal(t, 1, s.replicas("wiki-zookeeper"))

	t.Log("what waited goes ahead in the default mode")
	change := s.watch()
	switchMode()
	s.grown("wiki-cold", "74Gi", 1)
	s.replicasBecome("wiki-zookeeper", 3)
	s.converged()
	assert.ElementsMatch(t, []string{"broker-0", "cold-1"}, change.stopped())
	s.assertAtRest()

	t.Log("deletion does not wait")
	switchMode()
	held()
	s.edit(`volumeRetention: Delete`)
	s.remove(metav1.DeletePropagationBackground)
	s.podsGo()
	assert.Empty(t, s.claimUIDs())
}
