package volumes

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/draft"
	"druid-hooks.dev/druid-hooks/hooks/jobs"
	"druid-hooks.dev/druid-hooks/hooks/observe"
)

// Grow brings each group's claims and claim templates to the spec. It waits for no rollout and
// no ready pod, since a full disk may be why there is none. It runs after every other policy,
// because a successor is a copy of the finished answer.
func Grow(d *draft.Draft) {
	for _, g := range d.Groups {
		if g.Rendered != nil && !g.Omitted {
			(&growth{Group: g, d: d}).apply()
		}
	}
	listUnused(d)
}

// growth is one group's way to its volumes' sizes.
type growth struct {
	*draft.Group
	d *draft.Draft
	// templates are what the claim templates should be.
	templates []corev1.PersistentVolumeClaim
	patches   []jobs.Patch
	waits     []wait
}

func (g *growth) apply() {
	for _, template := range g.Rendered.StatefulSet.Spec.VolumeClaimTemplates {
		g.planVolume(*template.DeepCopy())
	}
	for _, patch := range g.patches {
		g.d.VolumePatches = append(g.d.VolumePatches, api.VolumePatch{Claim: patch.Name, From: patch.From, To: patch.To})
	}
	behind := g.Live != nil && !slices.EqualFunc(g.templates, g.Live.Spec.VolumeClaimTemplates, sameTemplate)
	if behind || len(g.patches) > 0 {
		g.reportTask(g.ask(behind))
	}
	g.reportWaits()
}

func (g *growth) planVolume(template corev1.PersistentVolumeClaim) {
	v := g.Rendered.Spec.Volume(template.Name)
	claims := claimsOf(g.d, g.Rendered.Spec, v.Name)
	if i := slices.IndexFunc(claims, func(c *observe.Claim) bool { return g.cannotExpand(c, v) }); i >= 0 {
		request := claims[i].Request()
		refuse(g.d, "ExpansionNotSupported", v.Field+".size", "cannot grow from %s to %s, because the StorageClass %q of the claim %s does not allow expansion; set its allowVolumeExpansion, or put the size back",
			&request, &v.Size, claims[i].Class(), claims[i].Name)
		if live := templateOf(g.Live, v.Name); live != nil {
			template.Spec.Resources.Requests[corev1.ResourceStorage] = size(live)
		}
		claims = nil
	}
	g.templates = append(g.templates, template)
	for _, claim := range claims {
		request, capacity := claim.Request(), claim.Capacity()
		// A request that was never granted can be lowered, but only to more than the claim has.
		lowerable := compare(v.Size, request) < 0 && !capacity.IsZero() && compare(v.Size, capacity) > 0
		if claim.Bound() && (compare(v.Size, request) > 0 || lowerable) {
			g.patches = append(g.patches, jobs.Patch{Ref: jobs.Ref{Name: claim.Name, UID: claim.UID}, From: request.String(), To: v.Size.String()})
		} else if claim.Ordinal < max(g.Wanted, g.Replicas()) {
			g.follow(claim, v)
		}
	}
}

// cannotExpand is false for a class that is not known: then the API server answers.
func (g *growth) cannotExpand(claim *observe.Claim, v *api.Volume) bool {
	class := g.d.World.Classes[claim.Class()]
	return class != nil && !class.AllowVolumeExpansion && claim.Bound() && compare(v.Size, claim.Request()) > 0
}

func sameTemplate(a, b corev1.PersistentVolumeClaim) bool {
	return a.Name == b.Name && compare(size(&a), size(&b)) == 0 &&
		sameClass(a.Spec.StorageClassName, b.Spec.StorageClassName) && slices.Equal(a.Spec.AccessModes, b.Spec.AccessModes)
}

// ask wants the task that makes the patches and, if it can be done now, replaces the StatefulSet.
func (g *growth) ask(behind bool) (record *jobs.Record, asked bool) {
	plan := &jobs.Grow{Patches: g.patches[:min(len(g.patches), jobs.MostNames)]}
	task := jobs.Task{Lane: "grow/" + g.Next.Name, Plan: jobs.Plan{Kind: jobs.KindGrow, Grow: plan}}
	if behind && !g.d.Forced {
		if successor := g.successor(); successor != nil && len(g.patches) <= jobs.MostNames {
			task.Successor = successor
			plan.Replace = &jobs.Replace{Ref: jobs.Ref{Name: g.Live.Name, UID: g.Live.UID}, Generation: g.Live.Generation, Marks: api.ChecksumOfMarks(g.Live.Annotations)}
		}
	}
	if len(plan.Patches) == 0 && plan.Replace == nil {
		return nil, false
	}
	for _, record := range g.d.Jobs.Of(jobs.KindGrow) {
		if g.covers(record, task) {
			return g.d.Jobs.Continue(record), true
		}
	}
	return g.d.Jobs.Want(task), true
}

// covers says whether a task that exists is the wanted one, less the patches that it has made since.
func (g *growth) covers(record *jobs.Record, task jobs.Task) bool {
	old, plan := record.Plan.Grow, task.Plan.Grow
	if record.Lane != task.Lane || (old.Replace == nil) != (plan.Replace == nil) {
		return false
	}
	if plan.Replace != nil && (*old.Replace != *plan.Replace || record.Successor == nil ||
		!slices.EqualFunc(record.Successor.Spec.VolumeClaimTemplates, g.templates, sameTemplate)) {
		return false
	}
	unwanted := func(patch jobs.Patch) bool {
		claim := g.d.World.Claim(patch.Name)
		return claim != nil && new(claim.Request()).String() == patch.From && !slices.Contains(plan.Patches, patch)
	}
	missing := func(patch jobs.Patch) bool { return !slices.Contains(old.Patches, patch) }
	return !slices.ContainsFunc(old.Patches, unwanted) && !slices.ContainsFunc(plan.Patches, missing)
}

// successor is the answer with the new claim templates, or nil while the StatefulSet must stay.
func (g *growth) successor() *appsv1.StatefulSet {
	successor := *g.Next
	successor.Annotations = maps.Clone(g.Next.Annotations)
	successor.Spec.VolumeClaimTemplates = g.templates
	delete(successor.Annotations, api.SuccessorMark)

	sameName := func(a, b corev1.PersistentVolumeClaim) bool { return a.Name == b.Name }
	if !slices.EqualFunc(g.templates, g.Live.Spec.VolumeClaimTemplates, sameName) {
		// The new pod template fits only the new volumes, so the group waits at zero for both.
		successor.Spec.Replicas = new(int32(0))
		successor.Annotations[api.StoppedMark] = "true"
		g.Next, g.Retemplated = g.Live.Held(), false
	}
	// A new StatefulSet takes its template for every pod's, which would undo a partition.
	midRoll := g.Retemplated || (!g.Live.Empty() && (g.Live.OnDelete() || g.Live.Partition() > 0))
	// A change of voters waits for as long as the ensemble is stopped, and the successor carries its mark.
	resizing := (g.Mark(api.NextMembersMark) != "" && !g.Live.Empty()) || g.Mark(api.MembersMark) != g.Live.Annotations[api.MembersMark]
	if midRoll || resizing || g.Live.Terminating() || g.d.World.Child("StatefulSet", g.Live.Name) == nil || g.Replicas() != g.Live.Replicas() {
		return nil
	}
	if g.Live.Replicas() > 0 {
		successor.Annotations[api.SuccessorMark] = "true"
	}
	return &successor
}

func (g *growth) reportTask(record *jobs.Record, asked bool) {
	var sizes []string
	for _, template := range g.templates {
		sizes = append(sizes, template.Name+" of "+new(size(&template)).String())
	}
	goal := g.Name + ": going to " + cmp.Or(strings.Join(sizes, ", "), "no volumes")
	switch trouble := record.Trouble(); {
	case trouble != "":
		g.d.Report(api.VolumesReady, draft.Stuck, "GrowthFailed", "%s: %s; it is tried again until it works", goal, trouble)
	case !asked && g.d.Forced:
		g.d.Report(api.VolumesReady, draft.Notice, "Growing", "%s: the claims are patched, and the StatefulSet's template follows once server-side apply is off", goal)
	case !asked:
		g.d.Report(api.VolumesReady, draft.Working, "Growing", "%s: the claims are patched, and the StatefulSet's template follows once its present change is done", goal)
	case g.overdue():
		g.d.Report(api.VolumesReady, draft.Stuck, "GrowthStalled", "%s: %s", goal, record.Whereabouts())
	default:
		g.d.Report(api.VolumesReady, draft.Working, "Growing", "%s: %s", goal, record.Whereabouts())
	}
}

// overdue starts the group's clock, or reads it.
func (g *growth) overdue() bool {
	g.GrowingSince = g.d.Now
	if since := g.d.Previous(g.Group).GrowingSince; since != nil {
		g.GrowingSince = since.Time
	}
	return !g.d.Jobs.Before(g.GrowingSince.Add(g.d.Deadline()))
}
