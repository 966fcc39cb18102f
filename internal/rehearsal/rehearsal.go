// Package rehearsal plays the real hooks against a Kubernetes in memory in which nothing goes
// wrong: every answer is applied, every pod is ready at once, and every task succeeds.
package rehearsal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"druid-hooks.dev/druid-hooks/hooks"
	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/jobs"
	"druid-hooks.dev/druid-hooks/hooks/observe"
)

// The keys of a request's objects.
const (
	StatefulSets = "StatefulSet.apps/v1"
	Claims       = "PersistentVolumeClaim.v1"
	Jobs         = "Job.batch/v1"
)

// Stage is one cluster and its objects.
type Stage struct {
	Hooks hooks.Hooks
	Now   time.Time
	// Request is what the next sync sends. Objects are keyed by name.
	Request hooks.Request
	// Events are what happened, in order.
	Events []Event

	// pods holds each pod's revision, by StatefulSet. They outlive a StatefulSet that a task deletes.
	pods map[string][]string
	uids int
}

// Event is one thing that happened to pods or disks. One of its last three fields is set.
type Event struct {
	Group     string
	Restarted string
	Scaled    *Scale
	Task      *jobs.Plan
}

// Scale is a change in a group's number of pods.
type Scale struct{ From, To int32 }

// New makes an empty stage.
func New(h hooks.Hooks, now time.Time) *Stage {
	return &Stage{Hooks: h, Now: now, Request: hooks.Request{Children: observe.Objects{}, Related: observe.Objects{}}, pods: map[string][]string{}}
}

// Clone gives a stage in the same state, with no events, that goes its own way from here.
func (s *Stage) Clone() *Stage {
	clone := New(s.Hooks, s.Now)
	clone.Request.Parent, clone.Request.Finalizing, clone.uids = s.Request.Parent, s.Request.Finalizing, s.uids
	for kind, objects := range s.Request.Children {
		clone.Request.Children[kind] = maps.Clone(objects)
	}
	for kind, objects := range s.Request.Related {
		clone.Request.Related[kind] = maps.Clone(objects)
	}
	for name, pods := range s.pods {
		clone.pods[name] = slices.Clone(pods)
	}
	return clone
}

func put(objects observe.Objects, kind, name string, value any) error {
	data, err := json.Marshal(value)
	if objects[kind] == nil {
		objects[kind] = map[string]json.RawMessage{}
	}
	objects[kind][name] = data
	return err
}

func kindKey(object *observe.Object) string { return object.Kind + "." + object.APIVersion }

// Add puts an existing object on the stage: as a child if a DruidCluster of that name controls it.
func (s *Stage) Add(cluster string, data json.RawMessage) error {
	var object observe.Object
	if err := json.Unmarshal(data, &object); err != nil {
		return err
	}
	objects := s.Request.Related
	if owner := object.Controller(); owner != nil && owner.Kind == api.Kind && owner.Name == cluster {
		objects = s.Request.Children
	}
	return put(objects, kindKey(&object), object.Name, data)
}

// Edit gives the cluster a new spec, as kubectl apply would: its identity and status stay.
func (s *Stage) Edit(data json.RawMessage) error {
	if s.Request.Parent == nil {
		s.Request.Parent = data
		return s.editParent(func(parent *unstructured.Unstructured) {
			parent.SetGeneration(max(parent.GetGeneration(), 1))
			// With it the hook would wait for a ServiceAccount by the clock.
			parent.SetFinalizers(nil)
		})
	}
	old := &unstructured.Unstructured{}
	if err := old.UnmarshalJSON(s.Request.Parent); err != nil {
		return err
	}
	s.Request.Parent = data
	return s.editParent(func(parent *unstructured.Unstructured) {
		parent.Object["metadata"], parent.Object["status"] = old.Object["metadata"], old.Object["status"]
		parent.SetGeneration(old.GetGeneration() + 1)
	})
}

func (s *Stage) editParent(edit func(*unstructured.Unstructured)) (err error) {
	parent := &unstructured.Unstructured{}
	if err := parent.UnmarshalJSON(s.Request.Parent); err != nil {
		return err
	}
	edit(parent)
	s.Request.Parent, err = json.Marshal(parent.Object)
	return err
}

// Sync asks the hook, and applies nothing.
func (s *Stage) Sync() (*hooks.Response, error) { return s.Hooks.Sync(&s.Request, s.Now) }

// mostSyncs allows a few for each pod of a large cluster.
const mostSyncs = 10000

// Settle applies answers until one changes nothing, and gives that one.
func (s *Stage) Settle() (*hooks.Response, error) {
	for range mostSyncs {
		response, err := s.Sync()
		if err != nil {
			return nil, err
		}
		written, err := s.Apply(response)
		if err != nil {
			return nil, err
		}
		moved, err := s.Run()
		if err != nil || (!written && !moved) {
			return response, err
		}
	}
	return nil, fmt.Errorf("the cluster is not at rest after %d syncs", mostSyncs)
}

// Apply does what Metacontroller does with an answer, and says whether that wrote a child.
func (s *Stage) Apply(response *hooks.Response) (written bool, err error) {
	wanted := map[[2]string]bool{}
	for _, data := range response.Children {
		var child observe.Object
		if err := json.Unmarshal(data, &child); err != nil {
			return false, err
		}
		wanted[[2]string{kindKey(&child), child.Name}] = true
		changed, err := s.write(&child, data)
		if err != nil {
			return false, err
		}
		written = written || changed
	}
	for kind, children := range s.Request.Children {
		for name := range children {
			if !wanted[[2]string{kind, name}] {
				delete(children, name)
				written = true
				if kind == StatefulSets {
					delete(s.pods, name)
				}
			}
		}
	}
	return written, s.editParent(func(parent *unstructured.Unstructured) { parent.Object["status"] = response.Status })
}

func (s *Stage) write(child *observe.Object, data json.RawMessage) (bool, error) {
	// Children are of any kind, and only their metadata is touched.
	next, live := &unstructured.Unstructured{}, &unstructured.Unstructured{}
	if err := next.UnmarshalJSON(data); err != nil {
		return false, err
	}
	applied, err := json.Marshal(next.Object)
	if err != nil {
		return false, err
	}
	if old := s.Request.Children[kindKey(child)][child.Name]; old == nil {
		s.uids++
		live.SetUID(types.UID("uid-" + strconv.Itoa(s.uids)))
		live.SetCreationTimestamp(metav1.NewTime(s.Now))
	} else if err := live.UnmarshalJSON(old); err != nil {
		return false, err
	} else if live.GetAnnotations()[observe.LastApplied] == string(applied) {
		return false, nil
	}
	next.SetUID(live.GetUID())
	next.SetCreationTimestamp(live.GetCreationTimestamp())
	next.SetGeneration(live.GetGeneration())
	if !sameJSON(next.Object["spec"], live.Object["spec"]) {
		next.SetGeneration(live.GetGeneration() + 1)
	}
	if status, ok := live.Object["status"]; ok {
		next.Object["status"] = status
	}
	annotations := map[string]string{observe.LastApplied: string(applied)}
	maps.Copy(annotations, next.GetAnnotations())
	next.SetAnnotations(annotations)
	return true, put(s.Request.Children, kindKey(child), child.Name, next.Object)
}

func sameJSON(a, b any) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

// Run lets Kubernetes and the tasks act on what exists, and says whether anything moved.
func (s *Stage) Run() (moved bool, err error) {
	for _, kind := range []struct {
		key string
		run func(json.RawMessage) (bool, error)
	}{{StatefulSets, s.runStatefulSet}, {Jobs, s.runJob}} {
		for _, name := range slices.Sorted(maps.Keys(s.Request.Children[kind.key])) {
			changed, err := kind.run(s.Request.Children[kind.key][name])
			if err != nil {
				return false, fmt.Errorf("%s %s: %w", kind.key, name, err)
			}
			moved = moved || changed
		}
	}
	return moved, nil
}
