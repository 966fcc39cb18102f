package scenarios

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"druid-hooks.dev/druid-hooks/test/harness"
	"druid-hooks.dev/druid-hooks/test/metacontroller"
)

func TestAClusterMovesToAnotherShardWithItsPodsAndDisks(t *testing.T) {
	needLocal(t)
	t.Parallel()
	shard := "a"
	s := newScenario(t, ownEnv(t, harness.Options{BeforeMetacontroller: func(_ context.Context, _ *harness.Env,
		options *metacontroller.Options) error {
		options.Manifest = strings.NewReplacer(
			"name: druid-hooks\n", "name: druid-hooks-"+shard+"\n",
			"resource: druidclusters\n", "resource: druidclusters\n    labelSelector: {matchLabels: {shard: "+shard+"}}\n",
		).Replace(options.Manifest)
		options.Flags = []string{"--target-label-selector=app.kubernetes.io/name=druid-hooks-" + shard}
		return nil
	}}))
	finalizers := func() []string { return must(s.Cluster(s.ctx, s.cluster))(s).Finalizers }
	s.apply("volumeRetention: Delete\n" + coldTier)
	s.kubectl("label", "druidcluster", s.cluster, "shard=a")
	s.converged()
	s.linger()
	assertNothingReplaced, start := s.remember(), time.Now()

	// The two shards' controllers run at the same time from here on.
	shard = "b"
	s.check(s.StartMetacontroller(s.ctx))
	s.kubectl("label", "--overwrite", "druidcluster", s.cluster, "shard=b")

	eventually(s, "finalizers", []string{"metacontroller.io/compositecontroller-druid-hooks-b"}, finalizers)
	s.assertNoChildWritten(start)
	s.resize("cold", "74Gi")
	s.grown("wiki-cold", "74Gi", 2)
	s.converged()
	assertNothingReplaced()
	assert.Len(t, finalizers(), 1)
}
