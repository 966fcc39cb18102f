package policy

import "fmt"

// HandOver keeps a shrinking group's pods until the role's other groups have the pods that replace them.
func HandOver(v *View) (d Decision) {
	for _, g := range v.Groups {
		if needed := d.afterHandOver(v, g); needed > g.Target {
			d.Bounds = append(d.Bounds, Bound{
				Group: g, Pods: needed, Gate: GateHandingOver,
				Message: fmt.Sprintf("keeping %s until the other %s groups are ready", countPods(needed), g.Role),
			})
		}
	}
	return d
}

// afterHandOver is the count that a group may fall to now: its target, and one for each pod that the others still lack.
func (d *Decision) afterHandOver(v *View, g *Group) int32 {
	if g.Target >= g.Replicas() || v.Stopping() || !g.Role.IsDruid() || d.staysDown(v, g) {
		return g.Target
	}
	needed := g.Target
	for _, other := range v.WithRole(g.Role) {
		switch {
		case other == g:
		case other.Live == nil:
			needed += other.Target
		default:
			needed += max(other.Target-other.Live.Available(), 0)
		}
	}
	return min(needed, g.Replicas())
}

func countPods(count int32) string {
	if count == 1 {
		return "1 pod"
	}
	return fmt.Sprintf("%d pods", count)
}
