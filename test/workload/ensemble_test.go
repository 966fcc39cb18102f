//go:build druid

package workload

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

// resize changes the number of members, and waits until no other member's pod is left.
func (c *cluster) resize(t *testing.T, members int) {
	t.Helper()
	c.edit(t, fmt.Sprintf("zookeeper: {replicas: %d}", members))
	c.waitMembers(t, members)
}

func (c *cluster) waitMembers(t *testing.T, members int) {
	t.Helper()
	c.waitCondition(t, api.QuorumHealthy, metav1.ConditionTrue, fmt.Sprintf("%d of %[1]d members", members))
	c.waitGone(t, c.member(members))
}

func TestEnsemble(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "wiki")
	c.create(t, "version: "+newest.Version+"\ngroups: {coordinator: {replicas: 0}, broker: {replicas: 0}}")
	c.waitMembers(t, 1)
	w := &writer{session: connect(t, c.identity().ServiceAddress(api.ZooKeeper))}
	c.eventually(t, func(context.Context) error { return w.write() })

	// The last step brings back members whose disks remember an older ensemble.
	for _, sizes := range [][2]int{{1, 3}, {3, 5}, {5, 3}, {3, 1}, {1, 3}} {
		step(t, fmt.Sprintf("from %d members to %d", sizes[0], sizes[1]), func(t *testing.T) {
			before := c.starts()
			w.during(t, func() { c.resize(t, sizes[1]) })
			c.assertEnsemble(t, sizes[1], w)
			for ordinal := range min(sizes[0], sizes[1]) {
				assert.Equal(t, before[c.member(ordinal)], c.starts()[c.member(ordinal)], "starts of %s", c.member(ordinal))
			}
		})
	}

	step(t, "a member that loses its disk gets the data back", func(t *testing.T) {
		w.during(t, func() {
			c.loseDisks(t, 0)
			c.waitPodReady(t, c.member(0))
			c.waitMembers(t, 3)
		})
		c.assertEnsemble(t, 3, w)
	})

	step(t, "a transient loss of quorum heals unaided", func(t *testing.T) {
		claims, err := c.ns.ClaimUIDs(t.Context())
		require.NoError(t, err)
		unblock := c.blockPodCreation(t)
		w.during(t, func() {
			c.deletePods(t, c.member(1), c.member(2))
			c.waitCondition(t, api.QuorumHealthy, metav1.ConditionFalse, "QuorumLost", "0 of 3")
			unblock()
			c.waitMembers(t, 3)
		})
		c.eventually(t, func(context.Context) error { return w.write() })
		c.assertEnsemble(t, 3, w)
		after, err := c.ns.ClaimUIDs(t.Context())
		require.NoError(t, err)
		assert.Equal(t, claims, after)
	})
	c.assertHealthyHistory(t)
}

// loseDisks gives members new, empty claims.
func (c *cluster) loseDisks(t *testing.T, ordinals ...int) {
	t.Helper()
	var pods []string
	for _, ordinal := range ordinals {
		c.kubectl(t, "delete", "pvc", "data-"+c.member(ordinal), "--wait=false")
		pods = append(pods, c.member(ordinal))
	}
	c.replacePods(t, pods...)
}

// noPods takes the namespace.
const noPods = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  validations: [{expression: "false", message: no new pods}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`

func (c *cluster) blockPodCreation(t *testing.T) (unblock func()) {
	t.Helper()
	require.NoError(t, c.ns.Apply(t.Context(), fmt.Sprintf(noPods, c.ns.Name)))
	trial := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "trial"}, Spec: ownZooKeeper("").pod()}
	c.eventually(t, func(ctx context.Context) error {
		_, err := c.ns.Client.CoreV1().
			Pods(c.ns.Name).
			Create(ctx, trial, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err == nil || !strings.Contains(err.Error(), "no new pods") {
			return errors.Join(errors.New("the policy is not in force yet"), err)
		}
		return nil
	})
	return func() { c.kubectl(t, "delete", "validatingadmissionpolicybinding", c.ns.Name) }
}
