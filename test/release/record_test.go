package release

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"druid-hooks.dev/druid-hooks/test/harness"
	"druid-hooks.dev/druid-hooks/test/metacontroller"
	"druid-hooks.dev/druid-hooks/test/node"
)

// TestRecordStories plays each story under a release on a real control plane, and keeps the request of each moment.
func TestRecordStories(t *testing.T) {
	product, tap := releaseToRecord(t), &tap{t: t, awaited: map[string][]moment{}, seen: map[string][]recording{}}
	env, err := harness.Start(t.Context(), harness.Options{
		Binary: product.Binary,
		BeforeMetacontroller: func(ctx context.Context, env *harness.Env, options *metacontroller.Options) error {
			options.HookURL = tap.serve(env.HookAddress)
			return product.Install(ctx, env, options)
		},
	})
	require.NoError(t, err)
	t.Cleanup(env.Stop)
	t.Log("recording on", env)
	for _, story := range stories {
		t.Run(story.name, func(t *testing.T) {
			t.Parallel()
			n := env.ForTest(t)
			n.Patience = 2 * time.Minute
			create(t, n, product, story)
			require.NoError(t, n.WaitReady(t.Context(), "wiki"))
			tap.await(n, before)
			tap.wait(t, n)

			slowDown(n)
			tap.await(n, story.moments...)
			if story.edit != "" {
				require.NoError(t, n.Edit(t.Context(), "wiki", story.edit))
			} else if story.scale != "" {
				_, err := n.Kubectl(t.Context(), "scale", "--namespace", n.Name, "statefulset", story.scale, "--replicas=1")
				require.NoError(t, err)
			}
			writeRecordings(t, *record, story, tap.wait(t, n))
		})
	}
}

// importedClaim is a claim of Apache's operator, labelled as the guide to moving in says.
const importedClaim = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: %s
  labels: {app: druid, app.kubernetes.io/name: druid, app.kubernetes.io/instance: wiki, app.kubernetes.io/managed-by: druid-hooks}
spec: {accessModes: [ReadWriteOnce], storageClassName: standard, resources: {requests: {storage: %s}}}`

func create(t *testing.T, n *harness.Namespace, product Product, story story) {
	if story.spec != "" {
		require.NoError(t, n.Apply(t.Context(), read(t, filepath.Join("testdata", "specs", story.spec))))
		return
	}
	for name, size := range map[string]string{
		"segments-druid-wiki-hot-0": "100Gi", "segments-druid-wiki-hot-1": "100Gi",
		"data-druid-wiki-cold-0": "500Gi", "tasks-druid-wiki-ingest-0": "20Gi",
	} {
		require.NoError(t, n.Apply(t.Context(), fmt.Sprintf(importedClaim, name, size)))
	}
	require.NoError(t, n.Apply(t.Context(), output(t, product, "import", operatorResource)))
}

// slowDown lets the hook see each state that a task passes through, and the first pod that is down.
func slowDown(n *harness.Namespace) {
	const pause = 3 * time.Second
	edited := time.Now().Truncate(time.Second)
	time.AfterFunc(3*pause, n.Pods.Hold(n.Name, node.Unready, func(pod *corev1.Pod, _ string) bool {
		return pod.Name == "wiki-cold-2" && !pod.CreationTimestamp.Time.Before(edited)
	}))
	n.Tasks.SetRemote(n.Name, func(context.Context, node.Task) error { time.Sleep(pause); return nil })
	n.Tasks.Intercept(n.Name, func(node.Task, int, *http.Request) bool { time.Sleep(pause); return false })
}

// tap sits between Metacontroller and the hook.
type tap struct {
	t     *testing.T
	mutex sync.Mutex
	// Both are by namespace.
	awaited map[string][]moment
	seen    map[string][]recording
}

func (p *tap) serve(hookAddress string) string {
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: hookAddress})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err == nil && r.URL.Path == "/sync" {
			p.see(body)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		forward.ServeHTTP(w, r)
	}))
	p.t.Cleanup(server.Close)
	return server.URL
}

func (p *tap) see(request []byte) {
	v, err := readView(request)
	if !assert.NoError(p.t, err) {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	namespace, edited := v.Parent.Namespace, v.Parent.Generation > 1 || v.set("broker").Generation > 1
	p.awaited[namespace] = slices.DeleteFunc(p.awaited[namespace], func(m moment) bool {
		reached := (m.name == before.name || edited) && m.when(v)
		if reached {
			p.seen[namespace] = append(p.seen[namespace], recording{m.name, request, time.Now()})
		}
		return reached
	})
}

func (p *tap) await(n *harness.Namespace, moments ...moment) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.awaited[n.Name] = append(p.awaited[n.Name], moments...)
}

// wait gives all that a namespace has shown, once every awaited moment is among it.
func (p *tap) wait(t *testing.T, n *harness.Namespace) (seen []recording) {
	require.NoError(t, n.Wait(t.Context(), func(ctx context.Context) error {
		p.mutex.Lock()
		left := slices.Clone(p.awaited[n.Name])
		seen = p.seen[n.Name]
		p.mutex.Unlock()
		if len(left) == 0 {
			return nil
		}
		// A new status causes no sync, so the last one would never be seen in a request.
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"example.com/touched":"%d"}}}`, time.Now().Unix())
		if _, err := n.Clusters().Patch(ctx, "wiki", types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return err
		}
		return fmt.Errorf("no request showed the moment %s; record this story again", left[0].name)
	}))
	return seen
}
