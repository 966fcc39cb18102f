// Package ownership keeps our objects and other people's apart:
//
//	orphan  made for a cluster of this name that is gone; a Job relabels it, and Metacontroller adopts it
//	clash   somebody else's object under a name that we need; ours is left out, and that is reported
//	copy    a renamed copy of ours, which Metacontroller adopted; it is returned as it is
package ownership

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/draft"
	"druid-hooks.dev/druid-hooks/hooks/jobs"
	"druid-hooks.dev/druid-hooks/hooks/observe"
	"druid-hooks.dev/druid-hooks/hooks/render"
)

// Adopt asks for orphans to be taken back, and says whether there are any.
// Until they are children again, nothing can be decided about them.
func Adopt(d *draft.Draft) bool {
	orphans := d.World.Orphans(d.Identity)
	namesakes := slices.DeleteFunc(slices.Clone(d.World.Namesakes), func(o *observe.Object) bool { return !o.Orphaned(d.Identity) })
	if len(orphans)+len(namesakes) == 0 {
		return false
	}
	var record *jobs.Record
	// The list shrinks as the task works through it, so a task that has begun stands.
	if records := d.Jobs.Of(jobs.KindAdopt); len(records) > 0 && !records[0].Succeeded() && records[0].Plan.Adopt.ParentUID == d.UID {
		record = d.Jobs.Continue(records[0])
	} else {
		plan := jobs.Plan{Kind: jobs.KindAdopt, Adopt: &jobs.Adopt{ParentUID: d.UID, Objects: targets(d, orphans, namesakes)}}
		record = d.Jobs.Want(jobs.Task{Lane: string(jobs.KindAdopt), Plan: plan})
	}
	if trouble := record.Trouble(); trouble != "" {
		d.Report(api.Ready, draft.Stuck, "AdoptionFailed", "cannot take back the objects of an earlier cluster of this name: %s", trouble)
	} else {
		d.Report(api.Ready, draft.Working, "Adopting", "taking back the objects of an earlier cluster of this name; %s", record.Whereabouts())
	}
	return true
}

// targets puts the StatefulSets last: while one of them is an orphan, the task is still wanted.
func targets(d *draft.Draft, orphans []*observe.StatefulSet, namesakes []*observe.Object) []jobs.Target {
	var others, sets []jobs.Target
	for key, object := range d.Others {
		if d.World.Child(key[0], key[1]) == nil {
			others = append(others, target(object.GetObjectKind().GroupVersionKind(), key[1]))
		}
	}
	if d.Cluster.Ensemble != nil {
		// It is not rendered from the spec, and no StatefulSet may be left to name it.
		others = append(others, jobs.Target{APIVersion: "v1", Resource: "configmaps", Name: render.MembersConfigMapName(d.Identity)})
	}
	for _, namesake := range namesakes {
		others = append(others, target(corev1.SchemeGroupVersion.WithKind(namesake.Kind), namesake.Name))
	}
	for _, set := range orphans {
		sets = append(sets, jobs.Target{APIVersion: "apps/v1", Resource: "statefulsets", Name: set.Name})
		others = append(others, jobs.Target{APIVersion: "policy/v1", Resource: "poddisruptionbudgets", Name: set.Name})
		for _, name := range render.ConfigMapsOf(&set.Spec.Template.Spec) {
			others = append(others, jobs.Target{APIVersion: "v1", Resource: "configmaps", Name: name})
		}
	}
	slices.SortFunc(others, func(a, b jobs.Target) int {
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Name, b.Name))
	})
	return append(slices.Compact(others), sets...)
}

func target(kind schema.GroupVersionKind, name string) jobs.Target {
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	return jobs.Target{APIVersion: resource.GroupVersion().String(), Resource: resource.Resource, Name: name}
}

// Yield leaves out the children whose names are taken. Metacontroller would swallow the clash.
func Yield(d *draft.Draft) {
	for _, g := range d.Groups {
		holder := cmp.Or(d.World.OtherStatefulSets[g.Next.Name], d.World.StatefulSets[g.Next.Name])
		if g.Live == nil && holder != nil {
			g.Omitted = true
			reportClash(d, &holder.Object)
		}
	}
	for _, holder := range d.World.Namesakes {
		switch key := [2]string{holder.Kind, holder.Name}; {
		case d.Others[key] != nil:
			delete(d.Others, key)
			// Pods run as well under an account that was made for them beforehand.
			if holder.Kind != "ServiceAccount" {
				reportClash(d, holder)
			}
		case d.Cluster.Ensemble != nil && key == [2]string{"ConfigMap", render.MembersConfigMapName(d.Identity)}:
			reportClash(d, holder)
		}
	}
}

func reportClash(d *draft.Draft, holder *observe.Object) {
	switch owner := holder.Controller(); {
	case holder.Terminating() || (owner != nil && owner.Kind == api.Kind && owner.Name == d.Name && !holder.Copied()):
		d.Report(api.Ready, draft.Working, "WaitingForName", "waiting for the earlier %s %s to go", holder.Kind, holder.Name)
	case owner != nil && !holder.Copied():
		d.Report(api.Ready, draft.Stuck, "NameTaken", "the %s %s belongs to the %s %s; rename the group or the cluster", holder.Kind, holder.Name, owner.Kind, owner.Name)
	default:
		d.Report(api.Ready, draft.Stuck, "NameTaken", "a %s named %s exists, and druid-hooks did not make it; delete it, or rename the group or the cluster", holder.Kind, holder.Name)
	}
}

// ReportCopies says how to free each copy. No answer can release one.
func ReportCopies(d *draft.Draft) {
	for _, child := range d.World.Children {
		if child.Copied() {
			d.Warn("the %s %s is a copy that Metacontroller adopted: it is left as it is, but is deleted with this cluster; free it with `kubectl label -n %s %s %s %s-`",
				child.Kind, child.Name, d.Namespace, child.Kind, child.Name, api.ParentUIDLabel)
		}
	}
	for _, set := range d.World.Foreign() {
		for _, name := range render.ConfigMapsOf(&set.Spec.Template.Spec) {
			if ours := d.World.ConfigMaps[name]; ours != nil && ours.Data[render.CacheKey] != "" && !set.Named() {
				d.Warn("the StatefulSet %s reads its segment cache limit from the ConfigMap %s, which follows the disks of the group %s and not its own; give it a ConfigMap of its own",
					set.Name, name, ours.Group())
			}
		}
	}
}
