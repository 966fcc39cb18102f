package policy

import (
	"time"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/render"
)

// accountPatience ends the wait for a ServiceAccount. The StatefulSets are then created anyway, and their events say why.
const accountPatience = 2 * time.Minute

// Prerequisites stops no pod until all that the next one needs of us has been observed.
// Metacontroller creates children in no fixed order, and goes on when one is refused.
func Prerequisites(v *View) (d Decision) {
	account := v.ServiceAccount()
	noAccount := v.World.Child("ServiceAccount", account) == nil && v.namesake("ServiceAccount", account) == nil
	for _, g := range v.Groups {
		switch {
		case g.Live == nil:
			if noAccount && v.asksAgain() && d.WaitUntil(v, v.Parent.CreationTimestamp.Add(accountPatience)) {
				d.Close(GateServiceAccountMissing, g, Create, "the ServiceAccount %s does not exist yet", account)
			}
		case g.Live.Empty() || (!g.Outdated() && !g.Rolling()):
		case noAccount:
			d.Close(GateServiceAccountMissing, g, NewTemplate|Restart, "the ServiceAccount %s does not exist", account)
		default:
			if name := v.missingConfigMap(g); name != "" {
				d.Close(GateConfigMapMissing, g, NewTemplate|Restart, "the ConfigMap %s does not exist yet", name)
			}
		}
	}
	return d
}

// missingConfigMap names a ConfigMap of ours that the group's next pod would lack, or gives "".
func (v *View) missingConfigMap(g *Group) string {
	pod := &g.Live.Spec.Template.Spec
	if g.Outdated() {
		pod = &g.template.Spec
	}
	files := render.FilesOf(pod)
	for _, name := range render.ConfigMapsOf(pod) {
		ours := name == files || name == render.CacheConfigMapName(g.StatefulSet) ||
			(g.Role == api.ZooKeeper && name == render.MembersConfigMapName(v.Identity))
		if ours && v.World.ConfigMaps[name] == nil {
			return name
		}
	}
	return ""
}
