// Package rollout decides when a group gets a new pod template, and then when each pod does.
//
// One rule holds a group back: it keeps its live template unless the rendered one has changed
// and its turn has come. Turns follow Druid's rolling-update guide, reversed for a downgrade.
// A group with no ready pod never waits, and neither does ZooKeeper, since the edit may be the repair.
package rollout

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/draft"
	"druid-hooks.dev/druid-hooks/hooks/observe"
)

// Apply moves every group's rollout on by at most one step.
func Apply(d *draft.Draft) {
	groups := Order(d)
	for _, g := range groups {
		finish(g)
	}
	turn := whoseTurn(groups)
	for _, g := range groups {
		r := roll{Group: g, d: d, blocker: blocker(d, g, turn)}
		if g.Live.Adopting {
			d.Jobs.Before(g.Live.CreationTimestamp.Add(observe.AdoptionTime))
		}
		switch {
		case g.Outdated() && r.mayBegin():
			r.begin()
		case g.Rolling():
			r.advance()
		case g.Outdated():
			r.wait()
		}
	}
}

// Order lists the live groups of the spec in the order of their turns.
func Order(d *draft.Draft) []*draft.Group {
	groups := slices.DeleteFunc(slices.Clone(d.Groups), func(g *draft.Group) bool { return g.Rendered == nil || g.Live == nil })
	roles := api.DruidRoles()
	if slices.ContainsFunc(groups, func(g *draft.Group) bool {
		live, ok := api.ParseVersion(g.Live.Annotations[api.VersionMark])
		return ok && live.After(d.Cluster.Version)
	}) {
		slices.Reverse(roles)
	}
	// ZooKeeper is not in the list, so it comes first either way.
	slices.SortStableFunc(groups, func(a, b *draft.Group) int {
		return cmp.Compare(slices.Index(roles, a.Role), slices.Index(roles, b.Role))
	})
	return groups
}

// whoseTurn is the group in mid-roll, or else the first that is outdated. One that
// was down before the change says nothing about the change, so nobody waits for it.
func whoseTurn(groups []*draft.Group) *draft.Group {
	for _, g := range groups {
		if (g.Rolling() && state(g) != reviving) || (g.Role == api.ZooKeeper && g.Outdated()) {
			return g
		}
	}
	for _, g := range groups {
		if g.Outdated() && !g.Live.Down() {
			return g
		}
	}
	return nil
}

// blocker says why a group may not take a ready pod down now, or gives "".
func blocker(d *draft.Draft, g, turn *draft.Group) string {
	switch {
	case d.Cluster.Spec.Stopped:
		return "the cluster is stopping"
	case g.Role == api.ZooKeeper:
		return ""
	case d.QuorumLost:
		return "ZooKeeper has no quorum"
	case turn != nil && turn != g:
		return turn.Name + " goes first"
	}
	return ""
}

// roll is one group's part in a rollout.
type roll struct {
	*draft.Group
	d       *draft.Draft
	blocker string
}

func (r roll) mayBegin() bool {
	switch {
	case r.Live.Terminating():
		return false
	case r.Live.Down():
		return true
	case !r.Live.Fresh() || r.replacing():
		return false
	}
	// A group in mid-roll with a pod down takes a second edit at once: that stops no ready pod.
	return r.blocker == "" || (r.Rolling() && !r.Live.AllReady())
}

// replacing says that a pod which the partition has freed is on its way out, and still counts as ready.
func (r roll) replacing() bool {
	return r.Rolling() && !r.Live.OnDelete() && r.Live.AllReady() && r.Live.Status.UpdatedReplicas < r.Live.Replicas()-r.Live.Partition()
}

func (r roll) wait() {
	if r.blocker == "" {
		r.d.Work(r.Group, "RollingOut", "about to restart")
	} else {
		r.d.Wait(r.Group, "WaitingForTurn", "waiting to restart: %s", r.blocker)
	}
}

// takeTemplate puts the rendered pod template in the answer.
func (r roll) takeTemplate() {
	rendered := r.Rendered.StatefulSet
	template := rendered.Spec.Template
	template.Annotations = maps.Clone(template.Annotations)
	for _, name := range api.RestartAnnotations() {
		if live := r.Live.Spec.Template.Annotations[name]; live != "" && template.Annotations[name] == "" {
			metav1.SetMetaDataAnnotation(&template.ObjectMeta, name, live)
		}
	}
	r.Next.Spec.Template, r.Retemplated = template, true
	for _, mark := range []string{api.TemplateMark, api.RenderMark, api.VersionMark} {
		r.SetMark(mark, rendered.Annotations[mark])
	}
}
