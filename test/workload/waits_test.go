//go:build druid

package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

func (c *cluster) waitReady(t *testing.T) {
	t.Helper()
	c.unlessCrashing(t, func(ctx context.Context) error { return c.ns.WaitReady(ctx, c.name) })
}

// unlessCrashing gives up a wait at once on a crash loop.
func (c *cluster) unlessCrashing(t *testing.T, await func(context.Context) error) {
	t.Helper()
	ctx, giveUp := context.WithCancelCause(t.Context())
	defer giveUp(nil)
	go wait.UntilWithContext(ctx, func(context.Context) {
		for pod, record := range node.Records(c.ns.Name) {
			if record.Crashes > 1 {
				giveUp(fmt.Errorf("%s keeps crashing", pod))
			}
		}
	}, time.Second)
	err := await(ctx)
	require.NoError(t, err, "%v", context.Cause(ctx))
}

func (c *cluster) waitCondition(t *testing.T, condition string, status metav1.ConditionStatus, mentions ...string) {
	t.Helper()
	require.NoError(t, c.ns.WaitCondition(t.Context(), c.name, condition, status, mentions...))
}

// waitGate waits until the status shows a gate with each of the mentions in its pods or its message.
func (c *cluster) waitGate(t *testing.T, name string, mentions ...string) {
	t.Helper()
	c.eventually(t, func(ctx context.Context) error {
		found, err := c.ns.Cluster(ctx, c.name)
		if err != nil {
			return err
		}
		var shown []string
		for _, group := range found.Status.Groups {
			for _, gate := range group.Gates {
				text := gate.Pods + ": " + gate.Message
				if gate.Name == name && !slices.ContainsFunc(mentions, func(m string) bool { return !strings.Contains(text, m) }) {
					t.Logf("the gate %s holds %s", name, text)
					return nil
				}
				shown = append(shown, gate.Name+" "+text)
			}
		}
		return fmt.Errorf("no gate %s mentions %q; the status has %q", name, mentions, shown)
	})
}

// eventually repeats a check until it passes.
func (c *cluster) eventually(t *testing.T, check func(context.Context) error) {
	t.Helper()
	require.NoError(t, c.ns.Wait(t.Context(), check))
}

// waitNoPods counts terminating pods, and leaves out those of Jobs.
func (c *cluster) waitNoPods(t *testing.T) {
	t.Helper()
	c.eventually(t, func(ctx context.Context) error {
		ofStatefulSets := metav1.ListOptions{LabelSelector: "statefulset.kubernetes.io/pod-name"}
		pods, err := c.ns.Client.CoreV1().Pods(c.ns.Name).List(ctx, ofStatefulSets)
		if err == nil && len(pods.Items) > 0 {
			err = fmt.Errorf("%s is still there", pods.Items[0].Name)
		}
		return err
	})
}

func (c *cluster) waitTerminating(t *testing.T, name string) {
	t.Helper()
	c.eventually(t, func(ctx context.Context) error {
		pod, err := c.ns.Client.CoreV1().Pods(c.ns.Name).Get(ctx, name, metav1.GetOptions{})
		if err == nil && pod.DeletionTimestamp == nil {
			err = fmt.Errorf("%s is not being deleted", name)
		}
		return err
	})
}

func (c *cluster) waitGone(t *testing.T, pods ...string) {
	t.Helper()
	for _, pod := range pods {
		c.eventually(t, func(ctx context.Context) error {
			_, err := c.ns.Client.CoreV1().Pods(c.ns.Name).Get(ctx, pod, metav1.GetOptions{})
			if apierrors.IsNotFound(err) {
				return nil
			}
			return cmp.Or(err, fmt.Errorf("%s is still there", pod))
		})
	}
}
