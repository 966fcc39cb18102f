package policy

import (
	"slices"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

// StillInUse keeps a removed ZooKeeper or Overlord until the others have restarted with config that no longer names it.
func StillInUse(v *View) (d Decision) {
	user := slices.IndexFunc(v.Groups, func(g *Group) bool { return g.Outdated() || g.Rolling() })
	for _, g := range v.Groups {
		if g.Removed && (g.Role == api.ZooKeeper || g.Role == api.Overlord) && user >= 0 && !v.Stopping() {
			d.Close(GateStillInUse, g, ScaleIn, "is removed once %s has restarted without it", v.Groups[user].Name)
		}
	}
	return d
}

// Removal deletes a removed group's StatefulSet once it has no pods: a deleted one vanishes before they do.
func Removal(v *View, limits Limits) (d Decision) {
	for _, g := range v.Groups {
		if !g.Removed || g.Target > 0 || limits[g].Replicas > 0 {
			continue
		}
		// A deletion is not checked against the view that it rests on, but the update that sets the mark is.
		marked := g.Mark(api.StoppedMark) == api.StoppedForRemoval
		// A growth's record would take the missing StatefulSet for its own doing, and make it again.
		if marked && g.Live.Empty() && !v.Tasks.Recreate(g.StatefulSet) {
			d.Deletions = append(d.Deletions, g)
		}
		d.Track(v.emptying(g, "remove", "Removing", "removing"))
	}
	return d
}
