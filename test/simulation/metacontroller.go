package simulation

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks"
	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/observe"
)

const hookFinalizer = "metacontroller.io/compositecontroller-druid-hooks"

// metacontroller syncs only when an event, an error or the hook's own timer calls for it.
type metacontroller struct {
	hooks  hooks.Hooks
	queued bool
	timers []time.Time
	syncs  int
	// seen is the parent in the last request, and answer what came back.
	seen   *object
	answer *hooks.Response
	// parsed spares decoding the same child again.
	parsed map[string]*object
	// forced is nil under the default apply mode. Under server-side apply it holds each child as it was last written.
	forced map[string]*object
}

func (s *simulation) view(kind string) table { return s.watches[kind].view }

func (s *simulation) syncParent() {
	s.actor = hook
	s.deliver()
	if due := func(t time.Time) bool { return !t.After(s.now) }; slices.ContainsFunc(s.timers, due) {
		s.timers, s.queued = slices.DeleteFunc(s.timers, due), true
	}
	parent := s.view(kindParent)[clusterName]
	if s.queued && parent != nil {
		s.queued = !s.sync(parent)
	} else {
		s.queued = false
	}
}

// sync says whether it went without an error.
func (s *simulation) sync(parent *object) bool {
	if !parent.terminating() && !parent.has(hookFinalizer) {
		if parent = s.live(parent); parent == nil || (parent.terminating() && !parent.has(hookFinalizer)) {
			return false
		}
		if !parent.has(hookFinalizer) {
			parent = parent.edit()
			parent.Finalizers = []string{hookFinalizer}
			s.put(parent)
		}
	}
	if parent.terminating() && !parent.has(hookFinalizer) {
		return true
	}
	children, ok := s.claimChildren(parent)
	if !ok {
		return false
	}
	s.seen, s.answer = parent, s.ask(parent, children)
	if after := s.answer.ResyncAfterSeconds; after > 0 {
		// A work queue keeps only the earliest time for a key.
		s.timers = []time.Time{slices.MinFunc(append(s.timers, s.now.Add(time.Duration(after*float64(time.Second)))), time.Time.Compare)}
	}
	desired := make([]*object, len(s.answer.Children))
	for i, child := range s.answer.Children {
		desired[i] = s.parse(child, parent)
	}
	s.checkAnswer()
	switch {
	case s.answer.Finalized:
		s.claimsAtEnd = maps.Clone(s.view(kindClaim))
		if live := s.live(parent); live != nil && live.has(hookFinalizer) {
			s.release(live, hookFinalizer)
		}
	case !parent.has(metav1.FinalizerDeleteDependents) && !parent.has(metav1.FinalizerOrphanDependents):
		ok = s.manage(children, desired)
	}
	if live := s.live(parent); live != nil && !bytes.Equal(encode(live.Status), encode(s.answer.Status)) {
		if s.unlucky(6) {
			return false
		}
		s.setStatus(live, s.answer.Status)
	}
	return ok
}

func (s *simulation) claimChildren(parent *object) (children []*object, ok bool) {
	for _, kind := range childKinds {
		for _, child := range s.view(kind).sorted() {
			switch {
			case child.owner() == parent.UID:
			case child.owner() != "" || child.Labels[api.ParentUIDLabel] != string(parent.UID) || parent.terminating() || child.terminating():
				continue
			case s.live(parent) == nil || s.live(parent).terminating():
				return nil, false
			case s.live(child) == nil:
				continue
			case s.live(child).owner() == "":
				s.logf("adopts %s", child)
				adopted := s.live(child).edit()
				adopted.ownBy(parent)
				s.as(kubernetes, func() { s.put(adopted) })
			}
			children = append(children, child)
		}
	}
	return children, true
}

func (s *simulation) ask(parent *object, children []*object) *hooks.Response {
	request := &hooks.Request{Parent: parent.json(), Children: byKind(children), Finalizing: parent.terminating()}
	var related []*object
	for _, kind := range relatedKinds {
		related = slices.AppendSeq(related, maps.Values(s.view(kind)))
	}
	for kind, name := range map[string]string{kindAccount: clusterName + "-druid", kindConfigMap: membersConfigMap} {
		if namesake := s.view(kind)[name]; namesake != nil {
			related = append(related, namesake)
		}
	}
	request.Related = byKind(related)
	s.syncs++
	response, err := s.hooks.Sync(request, s.now)
	if err != nil {
		s.fail(checkConverges, "the hook gave no answer: %v", err)
	}
	return response
}

func byKind(objects []*object) observe.Objects {
	keyed := observe.Objects{}
	for _, o := range objects {
		key := o.Kind + "." + o.APIVersion
		if keyed[key] == nil {
			keyed[key] = map[string]json.RawMessage{}
		}
		keyed[key][o.Name] = o.json()
	}
	return keyed
}

// parse reads a child in an answer, and labels it as the parent's.
func (s *simulation) parse(data []byte, parent *object) *object {
	if child := s.parsed[string(data)]; child != nil && child.Labels[api.ParentUIDLabel] == string(parent.UID) {
		return child
	}
	child := &object{}
	must(jsonv2.Unmarshal(data, child))
	if !slices.Contains(childKinds, child.Kind) {
		s.fail(checkData, "%s is among the children", child)
	}
	if child.Kind == kindSet {
		var spec appsv1.StatefulSetSpec
		must(jsonv2.Unmarshal(child.Spec, &spec))
		child.setSpec(spec)
	}
	if label := child.Labels[api.ParentUIDLabel]; label != "" && label != string(parent.UID) && !parent.terminating() {
		s.fail(checkConverges, "the answer's %s has another parent's label, so Metacontroller refuses the whole answer", child)
	}
	child.Labels = with(child.Labels, api.ParentUIDLabel, string(parent.UID))
	s.parsed[string(data)] = child
	return child
}

// manage deletes, then creates and updates in any order. In a rough round any write may be lost.
func (s *simulation) manage(children, desired []*object) (ok bool) {
	ok = true
	lossy := s.unlucky(3)
	lost := func() bool {
		lose := lossy && s.unlucky(2)
		ok = ok && !lose
		return lose
	}
	find := func(among []*object, like *object) *object {
		if i := slices.IndexFunc(among, func(o *object) bool { return o.Name == like.Name && o.Kind == like.Kind }); i >= 0 {
			return among[i]
		}
		return nil
	}
	for _, child := range children {
		if find(desired, child) == nil && !child.terminating() && s.live(child) != nil && !lost() {
			s.delete(s.live(child), metav1.DeletePropagationBackground)
		}
	}
	for _, want := range desired {
		child := find(children, want)
		switch {
		case child != nil && (child.terminating() || slices.Contains([]string{kindJob, kindRole, kindBinding}, child.Kind)):
		case s.forced != nil:
			if !s.unchangedSinceForced(child, want) && !lost() {
				ok = s.force(want) && ok
			}
		case child == nil:
			if s.store[want.Kind][want.Name] == nil && !lost() {
				s.create(want)
			}
		// An update from an old version is a conflict, which Metacontroller swallows.
		case s.live(child) == child:
			if next := merge(child, want); next != nil && !lost() {
				s.update(child, next)
			}
		}
	}
	return ok
}

func (s *simulation) create(want *object) {
	child := want.edit()
	child.applied, child.Annotations = want, with(want.Annotations, observe.LastApplied, string(want.json()))
	child.ownBy(s.seen)
	s.logWrite("creates", child)
	s.put(child)
}

func (s *simulation) update(child, next *object) {
	if child.Kind == kindSet && !bytes.Equal(encode(child.set.VolumeClaimTemplates), encode(next.set.VolumeClaimTemplates)) {
		s.fail(checkConverges, "the API server refuses to change the claim templates of %s", child)
	}
	s.logWrite("updates", next)
	s.put(next)
}

func (s *simulation) logWrite(verb string, o *object) {
	switch {
	case s.trace == nil || o.Kind == kindBinding:
	case o.Kind == kindSet:
		s.logf("%s %s: %s", verb, o, describeSet(o))
	case o.Kind == kindJob:
		s.logf("%s %s: %s", verb, o, planOf(o))
	case o.Name == membersConfigMap:
		members, forming := readMembers(o)
		s.logf("%s %s: %d members, forming %t", verb, o, members, forming)
	default:
		s.logf("%s %s", verb, o)
	}
}

// merge is the three-way merge of an update, or nil if that changes nothing. Others write
// only labels and annotations in this model, so every other field is the answer's.
func merge(live, want *object) *object {
	last := live.applied
	if last == nil {
		last = want
	}
	next := live.edit()
	next.applied, next.Spec, next.Data = want, want.Spec, want.Data
	next.Labels = mergeMap(live.Labels, last.Labels, want.Labels)
	next.Annotations = mergeMap(live.Annotations, last.Annotations, want.Annotations)
	if last != want || live.Annotations[observe.LastApplied] == "" {
		next.Annotations[observe.LastApplied] = string(want.json())
	}
	if live.Kind == kindSet {
		next.set, next.revision = want.set, want.revision
		spec := *want.set
		spec.Template.Annotations = mergeMap(live.set.Template.Annotations, last.set.Template.Annotations, spec.Template.Annotations)
		if !maps.Equal(spec.Template.Annotations, want.set.Template.Annotations) {
			next.setSpec(spec)
		}
	}
	if sameContent(live, next) && live.Annotations[observe.LastApplied] == next.Annotations[observe.LastApplied] {
		return nil
	}
	return next
}

// sameContent leaves out Metacontroller's own annotation.
func sameContent(a, b *object) bool {
	return bytes.Equal(a.Spec, b.Spec) && maps.Equal(a.Data, b.Data) && maps.Equal(a.Labels, b.Labels) &&
		maps.Equal(with(a.Annotations, observe.LastApplied, ""), with(b.Annotations, observe.LastApplied, ""))
}

func mergeMap(live, last, want map[string]string) map[string]string {
	merged := make(map[string]string, len(live))
	for key, value := range live {
		if _, wasOurs := last[key]; !wasOurs {
			merged[key] = value
		}
	}
	maps.Copy(merged, want)
	return merged
}
