package policy

import (
	"strconv"
	"strings"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

// Each Druid group's count begins as two numbers in the view:
//
//	Asked   the spec's count, an autoscaler's, or none for a removed group
//	Target  that, raised until the role's total reaches minReplicas: first the groups that fell, by name
//
// Kubernetes removes a pod before the hook hears of a scale-down, so the promise is "restored and reported".

func (v *View) setTargets() {
	for _, g := range v.Groups {
		g.Asked = v.asked(g)
		g.Target = g.Asked
	}
	for _, role := range api.DruidRoles() {
		v.raise(v.WithRole(role), v.floorOf(role))
	}
}

// floorOf is the floor that applies to a role.
func (v *View) floorOf(role api.Role) int32 {
	floor := v.Parent.Spec.MinReplicas[role]
	if floor <= 0 || v.Scopes.Keep(api.Floor, api.Subject{Role: role}) || len(v.usersOwn(role)) > 0 {
		return 0
	}
	return min(floor, api.MostReplicas)
}

// usersOwn names the user's own StatefulSets for a role. We cannot know what they plan for them.
func (v *View) usersOwn(role api.Role) (names []string) {
	inRole := func(labels map[string]string) bool {
		return labels[api.InstanceLabel] == v.Name && labels[api.ComponentLabel] == string(role)
	}
	for _, set := range v.World.Foreign() {
		// One under a name that we gave it is an earlier cluster's, on its way out or back in.
		if !set.Named() && !set.Terminating() && (inRole(set.Labels) || inRole(set.Spec.Template.Labels)) {
			names = append(names, set.Name)
		}
	}
	return names
}

func (g *Group) autoscaled() bool { return g.Rendered != nil && g.Rendered.Spec.Spec.Autoscaled }

func (v *View) asked(g *Group) int32 {
	switch {
	case g.Removed:
		return 0
	case g.Rendered == nil && lastKept(g) == 0:
		return 0 // its removal began before the fault
	case g.Rendered == nil:
		return g.Live.RunningReplicas() // it may be an autoscaler's
	case g.autoscaled() && g.Live != nil && g.Mark(api.StoppedMark) != api.StoppedForRemoval:
		return g.Live.RunningReplicas()
	case v.Scopes.Keep(api.Replicas, g.subject()):
		return lastKept(g)
	case v.Scopes.Keep(api.ScaleIn, g.subject()):
		return max(g.Rendered.Spec.Replicas, lastKept(g))
	}
	return g.Rendered.Spec.Replicas
}

// lastKept is the target of the last answer.
func lastKept(g *Group) int32 {
	if g.Live == nil {
		return 0
	}
	if kept, ok := g.Live.Count(api.KeptMark); ok {
		return kept
	}
	return g.Live.Replicas()
}

func totalTarget(groups []*Group) (sum int32) {
	for _, g := range groups {
		sum += g.Target
	}
	return sum
}

// givenUp says that a removed group stays down. No edit could repair it, so the others take its share of the floor.
func (d *Decision) givenUp(v *View, g *Group) bool {
	return g.Removed && g.Replicas() > 0 && d.staysDown(v, g)
}

func (v *View) raise(groups []*Group, floor int32) {
	missing := floor - totalTarget(groups)
	for _, g := range groups {
		// Floor asks for the sync at which this changes.
		if missing > 0 && !new(Decision).givenUp(v, g) {
			back := max(min(missing, lastKept(g)-g.Target), 0)
			g.Target += back
			missing -= back
		}
	}
	// What is still missing was never there, as in a new cluster or under a higher floor.
	for added := true; added; {
		added = false
		for _, g := range groups {
			if missing > 0 && g.Rendered != nil && !v.Scopes.Keep(api.Replicas, g.subject()) {
				g.Target++
				missing--
				added = true
			}
		}
	}
}

// Floor marks each group's target, and says where that is more than was asked for.
func Floor(v *View) (d Decision) {
	for _, role := range api.DruidRoles() {
		if v.Parent.Spec.MinReplicas[role] > 0 {
			if names := v.usersOwn(role); len(names) > 0 {
				d.Report(api.FloorHeld, Notice, "StoodDown", "spec.minReplicas.%s is not applied, because your own StatefulSet %s "+
					"has this cluster's labels for that role", role, strings.Join(names, ", "))
			}
		}
		groups, floor := v.WithRole(role), v.floorOf(role)
		for _, g := range groups {
			d.givenUp(v, g)
			d.SetMark(g, api.KeptMark, strconv.Itoa(int(g.Target)))
			d.reportUndone(v, g, totalTarget(groups), floor)
		}
	}
	return d
}

// reportUndone says what was asked and what was kept. A scale-down from outside the spec
// is gone once it is undone, so it is marked until the count or the spec changes again.
func (d *Decision) reportUndone(v *View, g *Group, total, floor int32) {
	generation := strconv.FormatInt(v.Parent.Generation, 10)
	count, marked, _ := strings.Cut(g.Mark(api.AskedMark), "@")
	if g.Live == nil || marked != generation || g.Live.RunningReplicas() != lastKept(g) {
		count = ""
	}
	if g.Live != nil {
		if live := g.Live.RunningReplicas(); live < min(lastKept(g), g.Target) && total-g.Target+live < floor {
			count = strconv.Itoa(int(live))
		}
	}
	by, mark := "a scale of its StatefulSet", count+"@"+generation
	if count == "" {
		mark = ""
	}
	d.SetMark(g, api.AskedMark, mark)
	if count == "" && g.Asked < g.Target && !g.autoscaled() {
		count, by = strconv.Itoa(int(g.Asked)), "the spec"
	}
	if count != "" {
		d.Report(api.FloorHeld, Fine, "ScaleDownUndone", "%s: %s asked for %s, and %d are kept because spec.minReplicas.%s is %d",
			g.Name, by, count, g.Target, g.Role, floor)
	}
}
