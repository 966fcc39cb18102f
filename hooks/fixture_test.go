package hooks_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"druid-hooks.dev/druid-hooks/hooks"
	"druid-hooks.dev/druid-hooks/hooks/observe"
	"druid-hooks.dev/druid-hooks/internal/rehearsal"
	"druid-hooks.dev/druid-hooks/internal/task"
)

var (
	testHooks = hooks.Hooks{Image: "druid-hooks:test"}
	epoch     = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
)

const tiered = `
apiVersion: druid-hooks.dev/v1
kind: DruidCluster
metadata: {name: wiki, namespace: analytics, uid: parent-1}
spec:
  version: 33.0.0
  groups:
    coordinator: {}
    broker: {replicas: 2}
    router: {}
    middlemanager: {}
    hot: {role: historical, replicas: 2, volumes: {data: {size: 10Gi}}}
    cold: {role: historical, replicas: 3, volumes: {data: {size: 73Gi, storageClassName: standard}}}
`

// fixture is the tiered cluster on a stage, with ways to put it in any half-finished state.
type fixture struct {
	*rehearsal.Stage
	t testing.TB
}

func toJSON(t testing.TB, text string) []byte {
	data, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	return data
}

// fresh is the tiered cluster, with a merge patch over its spec, before its first sync.
func fresh(t testing.TB, spec string) *fixture {
	f := &fixture{rehearsal.New(testHooks, epoch), t}
	require.NoError(t, f.Edit(toJSON(t, tiered)))
	f.edit(spec)
	return f
}

// atRest saves most tests the syncs that create their cluster.
var atRest = map[string]*rehearsal.Stage{}

// running is that cluster at rest.
func running(t testing.TB, spec string) *fixture {
	if atRest[spec] == nil {
		f := fresh(t, spec)
		require.Empty(t, f.settle().Faults)
		atRest[spec] = f.Stage
	}
	return &fixture{atRest[spec].Clone(), t}
}

func (f *fixture) patched(object json.RawMessage, patch string) json.RawMessage {
	require.NotNil(f.t, object)
	data, err := jsonpatch.MergePatch(object, toJSON(f.t, patch))
	require.NoError(f.t, err)
	return data
}

func (f *fixture) edit(spec string) {
	require.NoError(f.t, f.Edit(f.patched(f.Request.Parent, "spec: {"+spec+"}")))
}

func (f *fixture) patchParent(patch string) { f.Request.Parent = f.patched(f.Request.Parent, patch) }

// delete is `kubectl delete`, after which Metacontroller calls the finalize hook.
func (f *fixture) delete() {
	f.patchParent(`metadata: {deletionTimestamp: "` + f.Now.Format(time.RFC3339) + `"}`)
	f.Request.Finalizing = true
}

func (f *fixture) patchChild(kind, name, patch string) {
	f.Request.Children[kind][name] = f.patched(f.Request.Children[kind][name], patch)
}

func (f *fixture) patchSet(group, patch string) {
	f.patchChild(rehearsal.StatefulSets, "wiki-"+group, patch)
}

func (f *fixture) patchClaim(name, patch string) {
	f.Request.Related[rehearsal.Claims][name] = f.patched(f.Request.Related[rehearsal.Claims][name], patch)
}

func (f *fixture) sizeClaim(name, request, capacity string) {
	f.patchClaim(name, "{spec: {resources: {requests: {storage: "+request+"}}}, status: {capacity: {storage: "+capacity+"}}}")
}

func (f *fixture) relate(object string) { require.NoError(f.t, f.Add("wiki", toJSON(f.t, object))) }

func (f *fixture) sync() answer {
	response, err := f.Sync()
	require.NoError(f.t, err)
	return answer{response, f.t}
}

// step applies one answer, while Kubernetes and the tasks stand still.
func (f *fixture) step() answer {
	a := f.sync()
	_, err := f.Apply(a.Response)
	require.NoError(f.t, err)
	return a
}

// untilJob steps until a task's rights, and then its Job, exist.
func (f *fixture) untilJob() answer {
	f.step()
	return f.step()
}

func (f *fixture) run() {
	_, err := f.Run()
	require.NoError(f.t, err)
}

func (f *fixture) settle() answer {
	response, err := f.Settle()
	require.NoError(f.t, err)
	return answer{response, f.t}
}

// failJob ends a Job as Kubernetes would, with a task's note.
func (f *fixture) failJob(name string, note task.Note) {
	text, err := json.Marshal(note)
	require.NoError(f.t, err)
	f.patchChild(rehearsal.Jobs, name, `{metadata: {annotations: {`+task.NoteAnnotation+`: '`+string(text)+`'}},
status: {conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded, lastTransitionTime: "`+f.Now.Format(time.RFC3339)+`"}]}}`)
}

func (f *fixture) restarted() (pods []string) {
	for _, event := range f.Events {
		if event.Restarted != "" {
			pods = append(pods, event.Restarted)
		}
	}
	return pods
}

func (f *fixture) tasks(kind task.Kind) (plans []*task.Plan) {
	for _, event := range f.Events {
		if event.Task != nil && event.Task.Kind == kind {
			plans = append(plans, event.Task)
		}
	}
	return plans
}

// requireNoWrite fails if applying the next answer would change a child.
func (f *fixture) requireNoWrite() answer {
	a := f.sync()
	written, err := f.Apply(a.Response)
	require.NoError(f.t, err)
	require.False(f.t, written, "the answer changed a child")
	return a
}

type answer struct {
	*hooks.Response
	t testing.TB
}

func childrenOf[T any](a answer, kind string) map[string]*T {
	found := map[string]*T{}
	for _, data := range a.Children {
		var object observe.Object
		require.NoError(a.t, json.Unmarshal(data, &object))
		if object.Kind == kind {
			found[object.Name] = new(T)
			require.NoError(a.t, json.Unmarshal(data, found[object.Name]))
		}
	}
	return found
}

func (a answer) sets() map[string]*appsv1.StatefulSet {
	return childrenOf[appsv1.StatefulSet](a, "StatefulSet")
}

func (a answer) set(group string) *appsv1.StatefulSet {
	set := a.sets()["wiki-"+group]
	require.NotNil(a.t, set, "the answer has no StatefulSet for %s", group)
	return set
}

func (a answer) replicas(group string) int32 { return *a.set(group).Spec.Replicas }

func (a answer) image(group string) string {
	return a.set(group).Spec.Template.Spec.Containers[0].Image
}

func (a answer) templateSize(group string) string {
	return a.set(group).Spec.VolumeClaimTemplates[0].Spec.Resources.Requests.Storage().String()
}

// plan is that of the answer's only Job.
func (a answer) plan() task.Plan {
	all := childrenOf[batchv1.Job](a, "Job")
	require.Len(a.t, all, 1)
	var plan task.Plan
	for _, job := range all {
		require.NoError(a.t, json.Unmarshal([]byte(job.Spec.Template.Spec.Containers[0].Args[1]), &plan))
	}
	return plan
}

func (a answer) has(kind string) bool {
	return slices.ContainsFunc(a.Children, func(data json.RawMessage) bool {
		var object observe.Object
		return json.Unmarshal(data, &object) == nil && object.Kind == kind
	})
}

// requireCondition checks a condition's status and reason, and that its message mentions each of some words.
func (a answer) requireCondition(conditionType string, status metav1.ConditionStatus, reason string, mentions ...string) {
	a.t.Helper()
	condition := meta.FindStatusCondition(a.Status.Conditions, conditionType)
	require.NotNil(a.t, condition)
	require.Equal(a.t, string(status)+" "+reason, string(condition.Status)+" "+condition.Reason, condition.Message)
	for _, mention := range mentions {
		require.Contains(a.t, condition.Message, mention)
	}
}
