// Package guard refuses a spec that is valid by itself, but would harm what is running:
// one that changes what Kubernetes cannot, strands Druid's data, or takes another's disks.
package guard

import (
	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/draft"
	"druid-hooks.dev/druid-hooks/hooks/observe"
	"druid-hooks.dev/druid-hooks/hooks/render"
)

// Check adds to the draft's faults.
func Check(d *draft.Draft) {
	for _, live := range d.World.Ours() {
		stores(d, live)
		security(d, live)
		for _, g := range d.Cluster.AllGroups() {
			identity(d, g, live)
		}
	}
	for _, g := range d.Cluster.AllGroups() {
		for _, v := range g.Volumes {
			if live := d.World.Live(g.StatefulSet); !v.Ephemeral && (live == nil || live.ClaimTemplate(v.Name) == nil) {
				claimNames(d, g, v)
			}
		}
	}
}

func identity(d *draft.Draft, g *api.Group, live *observe.StatefulSet) {
	switch sameGroup, sameSet := live.Group() == g.Name, live.Name == g.StatefulSet; {
	case sameGroup && !sameSet:
		d.Faults.Add(g.Field+".statefulSetName", "set it to "+live.Name+", or add a new group and remove this one",
			"the group's StatefulSet would change from %s to %s and leave its disks behind", live.Name, api.Quote(g.StatefulSet))
	case sameSet && !sameGroup:
		d.Faults.Add(g.Field, "name the group "+live.Group(), "its StatefulSet %s belongs to the group %s, and a selector cannot change", live.Name, live.Group())
	case sameSet && live.Role() != g.Role:
		d.Faults.Add(g.Field+".role", "put it back; add a group of another name with the new role", "cannot change from %s to %s", live.Role(), g.Role)
	}
}

// stores refuses to fall back to a trial store, or to move one to a new disk. Naming
// another real store is deliberate, and whether that one is empty cannot be seen from here.
func stores(d *draft.Draft, live *observe.StatefulSet) {
	const startOver = "put it back; to start again from nothing, delete the cluster and create it anew"
	metadata, deep := live.Annotations[api.MetadataStoreMark], live.Annotations[api.DeepStorageMark]
	usesDerby, usesVolume := d.Cluster.MetadataStore == api.StoreDerby, d.Cluster.DeepStorage == api.StoreVolume
	if usesDerby && metadata != "" && metadata != api.StoreDerby {
		d.Faults.Add("spec.metadataStore", startOver, "was %s, and Druid would now start on an empty Derby", metadata)
	}
	if usesVolume && deep != "" && deep != api.StoreVolume {
		d.Faults.Add("spec.deepStorage", startOver, "was %s, and Druid would now start on an empty volume", deep)
	}
	holder := d.Cluster.StoreHolder()
	if holder == nil || holder.StatefulSet == live.Name {
		return
	}
	remedy := "keep " + live.Group() + " as the first Coordinator group by name"
	if usesDerby && metadata == api.StoreDerby {
		d.Faults.Add(holder.Field, remedy, "would start on an empty Derby: the database is on the disk of the group %s", live.Group())
	}
	if usesVolume && live.ClaimTemplate(api.DeepStorageVolume) != nil {
		d.Faults.Add(holder.Field, remedy, "would start on empty deep storage: the segments are on the disk of the group %s", live.Group())
	}
}

// security refuses a rollout whose old and new pods could not talk to each other.
func security(d *draft.Draft, live *observe.StatefulSet) {
	if !live.Role().IsDruid() || live.Status.ReadyReplicas == 0 || d.Cluster.Spec.Stopped {
		return
	}
	const problem = "cannot be turned on or off while pods run, since old and new ones could not talk to each other"
	const remedy = "set spec.stopped, wait for the pods to go, and then clear it"
	was := render.SecurityOf(&live.Spec.Template.Spec)
	if was.TLS != (d.Cluster.Spec.TLS != nil) {
		d.Faults.Add("spec.tls", remedy, problem)
	}
	if was.Authentication != (d.Cluster.BasicAuthentication() != nil) {
		d.Faults.Add("spec.authentication", remedy, problem)
	}
}

// claimNames refuses a new volume whose claims are another's: the cluster wiki's
// group hot-a has the same claim names as the cluster wiki-hot's group a.
func claimNames(d *draft.Draft, g *api.Group, v api.Volume) {
	const remedy = "rename the group or the volume"
	for _, claim := range d.World.ClaimsOf(v.Name, g.StatefulSet) {
		// With statefulSetName the user asks for claims that some other tool made.
		invited := g.Spec.StatefulSetName != "" && claim.Labels[api.ManagedByLabel] != api.Manager
		if claim.Anothers(d.Identity) && !invited {
			d.Faults.Add(v.Field, remedy, "would use the claim %s, which belongs to %s", claim.Name, api.Quote(claim.Labels[api.InstanceLabel]))
			return
		}
	}
	first := api.ClaimName(v.Name, g.StatefulSet, 0)
	for _, other := range d.World.Foreign() {
		if other.Name != g.StatefulSet && other.Claims(first) {
			d.Faults.Add(v.Field, remedy, "would share the claim %s with the StatefulSet %s", first, other.Name)
		}
	}
}

// MarkStores records the stores once a Coordinator runs on them. Until then, a
// move to a database that turns out not to work can still be undone.
func MarkStores(d *draft.Draft) {
	for _, g := range d.WithRole(api.Coordinator) {
		if g.Rendered != nil && g.UpToDate() && g.Ready() > 0 {
			g.SetMark(api.MetadataStoreMark, d.Cluster.MetadataStore)
			g.SetMark(api.DeepStorageMark, d.Cluster.DeepStorage)
		}
	}
}
