package policy

import "druid-hooks.dev/druid-hooks/hooks/api"

// Stores marks the stores once a Coordinator runs on them. Until then, a
// move to a database that turns out not to work can still be undone.
func Stores(v *View) (d Decision) {
	for _, g := range v.WithRole(api.Coordinator) {
		if g.Rendered != nil && !g.TemplateKept && g.UpToDate() && g.Ready() > 0 {
			d.SetMark(g, api.MetadataStoreMark, v.Cluster.MetadataStore)
			d.SetMark(g, api.DeepStorageMark, v.Cluster.DeepStorage)
		}
	}
	return d
}
