package hooks

import (
	"maps"
	"slices"
	"strings"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/draft"
	"druid-hooks.dev/druid-hooks/hooks/observe"
	"druid-hooks.dev/druid-hooks/hooks/render"
)

// obsolete tells, of a child of ours that the spec no longer asks for, whether no pod can need it any more.
func obsolete(d *draft.Draft) func(*observe.Object) bool {
	busyGroups, roles, configMaps := map[string]bool{}, map[api.Role]bool{}, map[string]bool{}
	needs := func(names []string) {
		for _, name := range names {
			configMaps[name] = true
		}
	}
	for _, g := range d.Groups {
		if g.Live == nil || g.Omitted {
			// Pods may outlive a StatefulSet that was deleted with orphan propagation.
			busyGroups[g.Name] = g.Live == nil
			continue
		}
		roles[g.Role] = true
		// A pod of an older revision may exist, or be made again below the partition.
		mixed := !g.Live.Fresh() || g.Live.Status.UpdatedReplicas < g.Live.Status.Replicas || g.Live.Annotations[api.RolloutMark] != ""
		busyGroups[g.Name] = g.Rendered == nil || mixed
		needs(render.ConfigMapsOf(&g.Live.Spec.Template.Spec))
	}
	for _, set := range d.World.Foreign() {
		needs(render.ConfigMapsOf(&set.Spec.Template.Spec))
	}
	return func(child *observe.Object) bool {
		switch {
		case child.Kind == "StatefulSet":
			return true
		case child.Kind == "ConfigMap" && configMaps[child.Name]:
			return false
		case child.Group() != "":
			return !busyGroups[child.Group()]
		}
		return child.Kind != "Service" || !roles[child.Role()]
	}
}

// reportMissing names the wanted children that do not exist. Metacontroller
// writes the status even when it could not create them, or found their names taken.
func reportMissing(d *draft.Draft) {
	var missing []string
	for _, key := range slices.SortedFunc(maps.Keys(d.Others), compareKeys) {
		if d.World.Child(key[0], key[1]) == nil {
			missing = append(missing, key[0]+" "+key[1])
		}
	}
	if len(missing) > 0 && len(d.World.Children) > 0 {
		d.Report(api.Reconciling, draft.Working, "Creating", "creating the %s; if this stays, the name is somebody else's or the DruidCluster's events say why", strings.Join(missing, ", "))
	}
}
