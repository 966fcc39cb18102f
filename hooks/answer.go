package hooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks/draft"
	"druid-hooks.dev/druid-hooks/hooks/jobs"
	"druid-hooks.dev/druid-hooks/hooks/observe"
	"druid-hooks.dev/druid-hooks/hooks/render"
	"druid-hooks.dev/druid-hooks/hooks/status"
)

// answer collects a response's children. Any error spoils the whole, since a child that is left out is deleted.
type answer struct {
	d        *draft.Draft
	children map[[2]string]json.RawMessage
	err      error
}

// newAnswer begins with the users' copies, which nothing may replace.
func newAnswer(d *draft.Draft) *answer {
	a := &answer{d: d, children: map[[2]string]json.RawMessage{}}
	for _, child := range d.World.Children {
		if child.Copied() {
			a.echo(child)
		}
	}
	return a
}

// desired is the answer that moves the cluster towards its spec.
func desired(d *draft.Draft) (*Response, error) {
	a := newAnswer(d)
	for _, g := range d.Groups {
		if !g.Omitted {
			a.statefulSet(g.Next, g.Live)
		}
	}
	for _, object := range d.Others {
		a.object(object)
	}
	a.tasks()
	a.echoRest(obsolete(d))
	reportMissing(d)
	return a.respond(status.Active)
}

// unchanged is the answer that changes nothing.
func unchanged(d *draft.Draft, mode status.Mode) (*Response, error) {
	a := newAnswer(d)
	a.holdStatefulSets()
	a.echoRest(func(*observe.Object) bool { return false })
	return a.respond(mode)
}

// unchangedButTasks changes nothing, except to run the tasks that were asked for.
func unchangedButTasks(d *draft.Draft, mode status.Mode) (*Response, error) {
	a := newAnswer(d)
	a.holdStatefulSets()
	a.tasks()
	a.echoRest(isTask)
	return a.respond(mode)
}

func isTask(child *observe.Object) bool { return child.Role() == jobs.Component }

// put keeps the first child of a kind and name.
func (a *answer) put(key [2]string, encode func() (json.RawMessage, error)) {
	if a.children[key] == nil {
		child, err := encode()
		a.children[key], a.err = child, errors.Join(a.err, err)
	}
}

func (a *answer) echo(child *observe.Object) { a.put([2]string{child.Kind, child.Name}, child.Echo) }

// echoRest keeps every child that is not in the answer yet, unless it is ours and may go.
func (a *answer) echoRest(mayGo func(*observe.Object) bool) {
	for _, child := range a.d.World.Children {
		if !child.Named() || !mayGo(child) {
			a.echo(child)
		}
	}
}

func (a *answer) object(object render.Object) {
	a.put(draft.Key(object), func() (json.RawMessage, error) {
		data, err := json.Marshal(object)
		// Typed objects end in a status, which a hook has no say in.
		if end := bytes.LastIndex(data, []byte(`,"status":{`)); end >= 0 {
			data = append(data[:end], '}')
		}
		return data, err
	})
}

// statefulSet returns a live StatefulSet's claim templates as they are, whatever next has.
func (a *answer) statefulSet(next *appsv1.StatefulSet, live *observe.StatefulSet) {
	if live == nil {
		a.object(next)
		return
	}
	type spec struct {
		*appsv1.StatefulSetSpec
		VolumeClaimTemplates json.RawMessage `json:"volumeClaimTemplates,omitempty"`
	}
	a.put([2]string{"StatefulSet", next.Name}, func() (json.RawMessage, error) {
		return json.Marshal(struct {
			metav1.TypeMeta
			Metadata *metav1.ObjectMeta `json:"metadata"`
			Spec     spec               `json:"spec"`
		}{render.StatefulSetType, &next.ObjectMeta, spec{&next.Spec, live.Spec.RawClaimTemplates}})
	})
}

func (a *answer) holdStatefulSets() {
	for _, live := range a.d.World.StatefulSets {
		a.statefulSet(live.Held(), live)
	}
}

func (a *answer) tasks() {
	create, keep := a.d.Jobs.Children()
	for _, child := range keep {
		a.echo(child)
	}
	for _, object := range create {
		a.object(object)
	}
}

func (a *answer) respond(mode status.Mode) (*Response, error) {
	if a.err != nil {
		return nil, a.err
	}
	d := a.d
	response := &Response{Status: status.Build(d, mode), Children: []json.RawMessage{}, Cluster: d.Identity, Faults: d.Faults}
	response.Changed = status.Changed(d.Parent.Status.Conditions, response.Status.Conditions)
	for _, key := range slices.SortedFunc(maps.Keys(a.children), compareKeys) {
		response.Children = append(response.Children, a.children[key])
	}
	if wakeUps := d.Jobs.WakeUps(); len(wakeUps) > 0 && mode != status.Paused {
		response.ResyncAfterSeconds = slices.MinFunc(wakeUps, time.Time.Compare).Sub(d.Now).Seconds()
	}
	return response, nil
}

func compareKeys(a, b [2]string) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) }
