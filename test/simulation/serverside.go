package simulation

import (
	"bytes"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks/observe"
)

// useServerSideApply restarts Metacontroller in that mode, which lasts until the faults stop.
func (s *simulation) useServerSideApply() {
	s.forced, s.queued = map[string]*object{}, true
}

// unchangedSinceForced is how Metacontroller spares a write in that mode.
func (s *simulation) unchangedSinceForced(child, want *object) bool {
	last := s.forced[want.String()]
	if child == nil || last == nil || last.UID != child.UID || !bytes.Equal(last.applied.json(), want.json()) {
		return false
	}
	return last.ResourceVersion == child.ResourceVersion || (child.Kind == kindSet && last.Generation == child.Generation)
}

// force creates or overwrites, whatever has happened to the object since it was observed.
func (s *simulation) force(want *object) (accepted bool) {
	live, next := s.store[want.Kind][want.Name], want.edit()
	if live != nil {
		if live.Kind == kindSet && !bytes.Equal(encode(live.set.VolumeClaimTemplates), encode(want.set.VolumeClaimTemplates)) {
			return false
		}
		if next = merge(live, want); next == nil {
			next = live.edit()
		}
	}
	next.applied, next.Annotations = want, with(next.Annotations, observe.LastApplied, "")
	delete(next.Annotations, observe.LastApplied)
	next.ManagedFields = []metav1.ManagedFieldsEntry{{Operation: metav1.ManagedFieldsOperationApply}}
	next.ownBy(s.seen)
	if live == nil || !bytes.Equal(live.json(), encode(next)) {
		s.logWrite("forces", next)
		s.put(next)
	}
	s.forced[want.String()] = next
	return true
}
