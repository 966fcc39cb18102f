package benchmarks

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/test/controlplane"
	"druid-hooks.dev/druid-hooks/test/harness"
	"druid-hooks.dev/druid-hooks/test/node"
	"druid-hooks.dev/druid-hooks/test/tools/process"
)

const smallCluster = `
apiVersion: druid-hooks.dev/v1
kind: DruidCluster
metadata: {name: wiki}
spec:
  version: 33.0.0
  rollout: {minReadySeconds: 0}
  groups: {coordinator: {}, broker: {}, router: {}, middlemanager: {}, historical: {replicas: 3}}
`

// BenchmarkAgent has the built agent guard a start and restarts of a small cluster with 1,000 segments.
func BenchmarkAgent(b *testing.B) {
	ctx := b.Context()
	env, err := harness.Start(ctx, harness.Options{})
	require.NoError(b, err)
	b.Cleanup(env.Stop)
	ns := env.ForTest(b)
	druid := env.Pods.Druid(ns.Name, "wiki")
	for i := range 1000 {
		druid.Publish("edits", fmt.Sprint(i), 1<<20)
	}
	// The binary takes the place of this pod, which would run in the test's process.
	const agentPod = api.ComponentLabel + "=agent"
	env.Pods.Hold(ns.Name, node.Pending, func(pod *corev1.Pod, _ string) bool { return pod.Labels[api.ComponentLabel] == "agent" })
	require.NoError(b, ns.Apply(ctx, smallCluster))
	var pod *corev1.Pod
	require.NoError(b, ns.Wait(ctx, func(ctx context.Context) error {
		pods, err := env.Client.CoreV1().Pods(ns.Name).List(ctx, metav1.ListOptions{LabelSelector: agentPod})
		if err != nil || len(pods.Items) == 0 {
			return fmt.Errorf("the agent has no pod: %w", err)
		}
		pod = &pods.Items[0]
		return nil
	}))
	agent := startAgent(b, env, pod, druid)
	require.NoError(b, node.SetState(ctx, env.Client, pod, corev1.PodRunning, true))
	require.NoError(b, ns.WaitReady(ctx, "wiki"))

	for i := 0; b.Loop(); i++ {
		require.NoError(b, ns.Edit(ctx, "wiki", fmt.Sprintf("groups: {historical: {restartedAt: round-%d}}", i)))
		require.NoError(b, ns.WaitReady(ctx, "wiki"))
	}

	require.Empty(b, druid.Gaps())
	peak, err := agent.PeakResident()
	require.NoError(b, err)
	b.ReportMetric(float64(peak)/(1<<20), "peak-MiB")
}

// startAgent gives it the pod's token, and no variable that tunes Go's collector.
func startAgent(b *testing.B, env *harness.Env, pod *corev1.Pod, druid http.Handler) *process.Process {
	served := httptest.NewServer(druid)
	b.Cleanup(served.Close)
	config, err := env.Tasks.Config(b.Context(), pod)
	require.NoError(b, err)
	kubeconfig := filepath.Join(b.TempDir(), "kubeconfig")
	require.NoError(b, controlplane.WriteKubeconfig(kubeconfig, config))
	address, err := process.FreeAddress()
	require.NoError(b, err)
	command := exec.Command(env.Binary, "agent", "--cluster", "wiki", "--namespace", pod.Namespace, "--listen", address,
		"--coordinator", served.URL, "--overlord", served.URL, "--pod-domain",
		api.Identity{Name: "wiki", Namespace: pod.Namespace}.PodDomain())
	command.Env = []string{"KUBECONFIG=" + kubeconfig}
	agent, err := process.Start(command, env.Tasks.LogPath(pod.Namespace))
	require.NoError(b, err)
	b.Cleanup(agent.Kill)
	require.NoError(b, agent.WaitUntil(b.Context(), process.Listening(address)))
	env.Pods.SetAgent(pod.Namespace, "wiki", address)
	return agent
}
