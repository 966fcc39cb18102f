package simulation

import (
	"maps"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// table holds the objects of one kind, by name.
type table map[string]*object

func (t table) sorted() []*object {
	objects := make([]*object, 0, len(t))
	for _, name := range slices.Sorted(maps.Keys(t)) {
		objects = append(objects, t[name])
	}
	return objects
}

// longestLag is under the minute that the hook allows between its views of two kinds.
const longestLag = 50 * time.Second

// watch is Metacontroller's cache of one kind. It lags behind the store, and never goes back.
type watch struct {
	view    table
	pending []event
	// stuck holds back every event that is younger than longestLag.
	stuck bool
}

type event struct {
	name string
	// object is nil for a deletion.
	object *object
	at     time.Time
}

func (s *simulation) newUID() types.UID {
	s.clock++
	return types.UID("uid-" + strconv.Itoa(s.clock))
}

// put stores a new object, or the next version of one.
func (s *simulation) put(o *object) {
	old := s.store[o.Kind][o.Name]
	if old == nil {
		o.UID, o.Namespace, o.Generation, o.CreationTimestamp = s.newUID(), namespace, 0, metav1.NewTime(s.now)
	}
	if o.Spec != nil && (old == nil || string(old.Spec) != string(o.Spec)) {
		o.Generation++
	}
	s.checkWrite(old, o)
	s.noteProgress(old, o)
	s.clock++
	o.ResourceVersion = strconv.Itoa(s.clock)
	o.modelled, o.encoded = nil, nil
	s.store[o.Kind][o.Name], s.versions[o.model()] = o, o
	s.publish(o.Kind, event{o.Name, o, s.now})
}

func (s *simulation) publish(kind string, e event) {
	s.watches[kind].pending = append(s.watches[kind].pending, e)
}

func (s *simulation) remove(o *object) {
	s.clock++
	delete(s.store[o.Kind], o.Name)
	s.publish(o.Kind, event{o.Name, nil, s.now})
}

// delete removes an object, or marks it as terminating if it has or gets a finalizer.
func (s *simulation) delete(o *object, policy metav1.DeletionPropagation) {
	if o.terminating() {
		return
	}
	s.logf("deletes %s (%s)", o, policy)
	s.checkDeletion(o, policy)
	next := o.edit()
	switch policy {
	case metav1.DeletePropagationOrphan:
		next.Finalizers = append(slices.Clone(o.Finalizers), metav1.FinalizerOrphanDependents)
	case metav1.DeletePropagationForeground:
		next.Finalizers = append(slices.Clone(o.Finalizers), metav1.FinalizerDeleteDependents)
	}
	if len(next.Finalizers) == 0 {
		s.remove(o)
		return
	}
	next.DeletionTimestamp = new(metav1.NewTime(s.now))
	next.Generation++
	s.put(next)
}

// release takes a finalizer off.
func (s *simulation) release(o *object, finalizer string) {
	next := o.edit()
	next.Finalizers = slices.DeleteFunc(slices.Clone(o.Finalizers), func(f string) bool { return f == finalizer })
	if next.terminating() && len(next.Finalizers) == 0 {
		s.logf("lets %s go", o)
		s.remove(o)
	} else {
		s.put(next)
	}
}

func (s *simulation) setStatus(o *object, status any) {
	next := o.edit()
	next.Status = status
	s.put(next)
}

// live finds the stored version of an object, unless another has taken its name.
func (s *simulation) live(o *object) *object {
	if live := s.store[o.Kind][o.Name]; live != nil && live.UID == o.UID {
		return live
	}
	return nil
}

// deliver moves the caches on, and notes whether that calls for a sync.
func (s *simulation) deliver() {
	for _, kind := range allKinds {
		w := s.watches[kind]
		count := len(w.pending)
		if w.stuck {
			count = 0
		} else if count > 0 && s.unlucky(2) {
			count = s.random.IntN(count)
		}
		for len(w.pending) > 0 && (count > 0 || s.now.Sub(w.pending[0].at) >= longestLag) {
			e := w.pending[0]
			w.pending, count = w.pending[1:], count-1
			s.hear(kind, w.view[e.name], e.object)
			if w.view[e.name] = e.object; e.object == nil {
				delete(w.view, e.name)
			}
		}
	}
}
