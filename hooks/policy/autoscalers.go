package policy

import (
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/observe"
)

// Autoscalers finds those that would undo our count every few seconds, killing a pod each time.
func Autoscalers(v *View) (d Decision) {
	if v.Stopping() || len(v.World.Autoscalers) == 0 {
		return d
	}
	for _, role := range api.DruidRoles() {
		var least int32
		var fields []string
		for _, g := range v.WithRole(role) {
			switch scaler := autoscalerOf(v, g); {
			case scaler == nil:
				least += g.Target
			case !g.autoscaled():
				least += g.Target
				d.Warn("the HorizontalPodAutoscaler %s targets the group %s, whose count the spec sets, so its changes are undone; "+
					"set spec.groups.%s.autoscaled to true", scaler.Name, g.Name, g.Name)
			default:
				minimum := ptr.Deref(scaler.Spec.MinReplicas, 1)
				least += minimum
				fields = append(fields, fmt.Sprintf("%s (now %d)", minimumField(scaler), minimum))
			}
		}
		if floor := v.floorOf(role); least < floor && len(fields) > 0 {
			d.Report(api.FloorHeld, Notice, "AutoscalerBelowFloor",
				"autoscalers may take the %s role down to %d, under its floor of %d, and would fight it for ever; raise %s by %d",
				role, least, floor, strings.Join(fields, " or "), floor-least)
		}
	}
	return d
}

func autoscalerOf(v *View, g *Group) *observe.Autoscaler {
	for _, scaler := range v.World.Autoscalers {
		if target := scaler.Spec.ScaleTargetRef; target.Kind == "StatefulSet" && target.Name == g.StatefulSet {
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
