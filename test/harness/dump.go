package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/test/node"
)

// ForTest gives a test its own namespace, which is dumped if the test fails. Pods that really run are deleted after it.
func (e *Env) ForTest(t testing.TB) *Namespace {
	t.Helper()
	name := t.Name()[strings.LastIndex(t.Name(), "/")+1:]
	n, err := e.NewNamespace(t.Context(), strings.TrimPrefix(name, "Test"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		if t.Failed() {
			t.Log(n.Dump(ctx))
		}
		if e.Pods != nil {
			e.Pods.Abandon(n.Name) // emptying a namespace costs more than most tests
			return
		}
		if err := e.Client.CoreV1().Namespaces().Delete(ctx, n.Name, metav1.DeleteOptions{}); err != nil {
			t.Log(err)
		}
	})
	return n
}

// Dump describes the namespace for someone who has to explain a failure.
func (n *Namespace) Dump(ctx context.Context) string {
	var text strings.Builder
	fmt.Fprintf(&text, "namespace %s on %s\n", n.Name, n.Env)
	section := func(title, body string, err error) {
		if err != nil {
			body = err.Error()
		}
		if body != "" {
			fmt.Fprintf(&text, "== %s\n%s\n", title, strings.TrimSpace(body))
		}
	}
	for _, part := range []struct {
		title    string
		describe func(context.Context) (string, error)
	}{
		{"clusters", n.describeClusters}, {"StatefulSets", n.describeSets}, {"pods", n.describePods}, {"claims", n.describeClaims},
		{"Jobs", n.describeJobs}, {"asks and reports", n.describeAgents}, {"warnings", n.describeWarnings},
	} {
		body, err := part.describe(ctx)
		section(part.title, body, err)
	}
	if !n.External() {
		writes, err := n.Writes()
		section("last writes", writes[max(0, len(writes)-30):].String(), err)
		section("hook log", lastLines(n.HookLog(), 10), nil)
		tasks, _ := os.ReadFile(n.Tasks.LogPath(n.Name)) // there may have been no task
		section("log of tasks and agents", lastLines(string(tasks), 15), nil)
	}
	return text.String()
}

// HookLog returns the hook's log lines that mention this namespace.
func (n *Namespace) HookLog() string {
	content, err := os.ReadFile(n.Hook.LogPath)
	if err != nil {
		return err.Error()
	}
	var ours strings.Builder
	for line := range strings.Lines(string(content)) {
		if strings.Contains(line, n.Name) {
			ours.WriteString(line)
		}
	}
	return ours.String()
}

func lastLines(text string, count int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}

func describe[T any](items []T, line func(*T) string) string {
	var text strings.Builder
	for i := range items {
		fmt.Fprintln(&text, line(&items[i]))
	}
	return text.String()
}

func (n *Namespace) describeClusters(ctx context.Context) (string, error) {
	list, err := n.Clusters().List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, item := range list.Items {
		status, err := yaml.Marshal(item.Object["status"])
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&text, "%s generation=%d finalizers=%v spec=%v\n%s", item.GetName(), item.GetGeneration(), item.GetFinalizers(),
			item.Object["spec"], status)
	}
	return text.String(), nil
}

func (n *Namespace) describeSets(ctx context.Context) (string, error) {
	list, err := n.Client.AppsV1().StatefulSets(n.Name).List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	return describe(list.Items, func(set *appsv1.StatefulSet) string {
		delete(set.Annotations, "metacontroller.k8s.io/last-applied-configuration")
		strategy, _ := json.Marshal(set.Spec.UpdateStrategy) // plain data
		return fmt.Sprintf("%s replicas=%d ready=%d updated=%d current=%d owners=%d %s %v", set.Name, *set.Spec.Replicas,
			set.Status.ReadyReplicas, set.Status.UpdatedReplicas, set.Status.CurrentReplicas, len(set.OwnerReferences), strategy,
			set.Annotations)
	}), nil
}

func (n *Namespace) describePods(ctx context.Context) (string, error) {
	list, err := n.Client.CoreV1().Pods(n.Name).List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	return describe(list.Items, func(pod *corev1.Pod) string {
		return fmt.Sprintf("%s %s ready=%t deleted=%t revision=%s", pod.Name, pod.Status.Phase, node.IsReady(pod),
			pod.DeletionTimestamp != nil, pod.Labels[appsv1.StatefulSetRevisionLabel])
	}), nil
}

func (n *Namespace) describeClaims(ctx context.Context) (string, error) {
	list, err := n.Client.CoreV1().PersistentVolumeClaims(n.Name).List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	return describe(list.Items, func(claim *corev1.PersistentVolumeClaim) string {
		return fmt.Sprintf("%s %s requested=%s granted=%s deleted=%t", claim.Name, claim.Status.Phase,
			claim.Spec.Resources.Requests.Storage(), claim.Status.Capacity.Storage(), claim.DeletionTimestamp != nil)
	}), nil
}

func (n *Namespace) describeJobs(ctx context.Context) (string, error) {
	list, err := n.Client.BatchV1().Jobs(n.Name).List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	return describe(list.Items, func(job *batchv1.Job) string {
		delete(job.Annotations, "metacontroller.k8s.io/last-applied-configuration")
		return fmt.Sprintf("%s active=%d succeeded=%d failed=%d %v %.400s", job.Name, job.Status.Active, job.Status.Succeeded,
			job.Status.Failed,
			job.Annotations, strings.Join(job.Spec.Template.Spec.Containers[0].Args, " "))
	}), nil
}

func (n *Namespace) describeAgents(ctx context.Context) (string, error) {
	list, err := n.Client.CoreV1().ConfigMaps(n.Name).List(ctx, metav1.ListOptions{LabelSelector: api.ComponentLabel + "=agent"})
	if err != nil {
		return "", err
	}
	return describe(list.Items, func(configMap *corev1.ConfigMap) string { return fmt.Sprint(configMap.Name, " ", configMap.Data) }), nil
}

func (n *Namespace) describeWarnings(ctx context.Context) (string, error) {
	list, err := n.Client.CoreV1().Events(n.Name).List(ctx, metav1.ListOptions{FieldSelector: "type=Warning"})
	if err != nil {
		return "", err
	}
	return lastLines(describe(list.Items, func(event *corev1.Event) string {
		return fmt.Sprintf("%s %s x%d: %.500s", event.InvolvedObject.Name, event.Reason, event.Count, event.Message)
	}), 10), nil
}
