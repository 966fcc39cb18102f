package floor

import (
	"fmt"
	"strings"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/draft"
	"druid-hooks.dev/druid-hooks/hooks/observe"
)

// standsDown finds StatefulSets of the user's own for a role. We cannot know what they plan for them.
func standsDown(d *draft.Draft, role api.Role) bool {
	inRole := func(labels map[string]string) bool {
		return labels[api.InstanceLabel] == d.Name && labels[api.ComponentLabel] == string(role)
	}
	var names []string
	for _, set := range d.World.Foreign() {
		// One under a name that we gave it is an earlier cluster's, on its way out or back in.
		if !set.Named() && !set.Terminating() && (inRole(set.Labels) || inRole(set.Spec.Template.Labels)) {
			names = append(names, set.Name)
		}
	}
	if len(names) > 0 {
		d.Report(api.FloorHeld, draft.Notice, "StoodDown", "spec.minReplicas.%s is not applied, because your own StatefulSet %s has this cluster's labels for that role",
			role, strings.Join(names, ", "))
	}
	return len(names) > 0
}

// checkAutoscalers finds those that would undo our count every few seconds, killing a pod each time.
func checkAutoscalers(d *draft.Draft, groups []*draft.Group, floor int32) {
	var least int32
	var fields []string
	for _, g := range groups {
		scaler := autoscalerOf(d, g)
		switch {
		case scaler == nil:
			least += g.Wanted
		case !autoscaled(g):
			least += g.Wanted
			d.Warn("the HorizontalPodAutoscaler %s targets the group %s, whose count the spec sets, so its changes are undone; set spec.groups.%s.autoscaled to true",
				scaler.Name, g.Name, g.Name)
		default:
			minimum := int32(1)
			if scaler.Spec.MinReplicas != nil {
				minimum = *scaler.Spec.MinReplicas
			}
			least += minimum
			fields = append(fields, fmt.Sprintf("%s (now %d)", minimumField(scaler), minimum))
		}
	}
	if least < floor && len(fields) > 0 {
		d.Report(api.FloorHeld, draft.Notice, "AutoscalerBelowFloor", "autoscalers may take the %s role down to %d, under its floor of %d, and would fight it for ever; raise %s by %d",
			groups[0].Role, least, floor, strings.Join(fields, " or "), floor-least)
	}
}

func autoscalerOf(d *draft.Draft, g *draft.Group) *observe.Autoscaler {
	for _, scaler := range d.World.Autoscalers {
		if target := scaler.Spec.ScaleTargetRef; target.Kind == "StatefulSet" && target.Name == g.Next.Name {
			return scaler
		}
	}
	return nil
}

func minimumField(scaler *observe.Autoscaler) string {
	for _, owner := range scaler.OwnerReferences {
		if owner.Kind == "ScaledObject" {
			return "spec.minReplicaCount of the ScaledObject " + owner.Name
		}
	}
	return "spec.minReplicas of the HorizontalPodAutoscaler " + scaler.Name
}
