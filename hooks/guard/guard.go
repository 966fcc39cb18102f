// Package guard applies the checks that compare a spec with what runs.
package guard

import (
	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/draft"
	"druid-hooks.dev/druid-hooks/hooks/policy/guard"
)

// Check adds to the draft's faults.
func Check(d *draft.Draft) { d.Faults.Join(guard.Check(d.Cluster, d.World, nil)) }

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
