package volumes

import (
	"cmp"
	"slices"
	"strings"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/draft"
	"druid-hooks.dev/druid-hooks/hooks/jobs"
	"druid-hooks.dev/druid-hooks/hooks/observe"
)

// ourClaims lists the cluster's claims, those of removed groups too. Labels are not
// enough, since the claims of a user's copy of a StatefulSet carry them as well.
func ourClaims(d *draft.Draft) []*observe.Claim {
	foreign, ours := d.World.Foreign(), d.World.Ours()
	return slices.DeleteFunc(slices.Clone(d.World.Claims), func(claim *observe.Claim) bool {
		claims := func(set *observe.StatefulSet) bool { return set.Claims(claim.Name) }
		if !d.Labelled(claim.Labels) || claim.Terminating() || slices.ContainsFunc(foreign, claims) {
			return true
		}
		stem, _, _ := api.SplitOrdinal(claim.Name)
		if mark := claim.Annotations[api.NameMark]; mark != "" {
			return mark != api.Checksum(stem)
		}
		// It was made by hand or by another tool, and given our labels.
		group := claim.Group()
		return !strings.HasSuffix(stem, "-"+cmp.Or(d.Parent.Spec.Groups[group].StatefulSetName, d.Name+"-"+group)) && !slices.ContainsFunc(ours, claims)
	})
}

func listUnused(d *draft.Draft) {
	counts := map[string]int32{}
	for _, g := range d.Groups {
		for _, template := range g.Next.Spec.VolumeClaimTemplates {
			counts[template.Name+"-"+g.Next.Name] = g.Wanted
		}
	}
	for _, claim := range ourClaims(d) {
		if stem, _, _ := api.SplitOrdinal(claim.Name); claim.Ordinal >= counts[stem] {
			d.UnusedClaims = append(d.UnusedClaims, claim.Name)
		}
	}
}

// DeleteClaims asks for the cluster's claims to be deleted, and says whether none is left.
// It goes by the claims, not the Job: a namespace that is being deleted admits no Job.
func DeleteClaims(d *draft.Draft) bool {
	claims := ourClaims(d)
	if len(claims) == 0 {
		return true
	}
	var refs []jobs.Ref
	for _, claim := range claims[:min(len(claims), jobs.MostNames)] {
		refs = append(refs, jobs.Ref{Name: claim.Name, UID: claim.UID})
	}
	var record *jobs.Record
	records := d.Jobs.Of(jobs.KindDeleteClaims)
	// The list shrinks as the task works through it, so a task that has begun stands.
	if i := slices.IndexFunc(records, func(r *jobs.Record) bool { return r.Running() && slices.Contains(r.Plan.DeleteClaims, refs[0]) }); i >= 0 {
		record = d.Jobs.Continue(records[i])
	} else {
		record = d.Jobs.Want(jobs.Task{Lane: string(jobs.KindDeleteClaims), Plan: jobs.Plan{Kind: jobs.KindDeleteClaims, DeleteClaims: refs}})
	}
	severity := draft.Working
	if record.Trouble() != "" {
		severity = draft.Stuck
	}
	d.Report(api.VolumesReady, severity, "DeletingClaims", "deleting %d claims, as volumeRetention asks (Retain keeps them): %s", len(claims), cmp.Or(record.Trouble(), record.Whereabouts()))
	return false
}
