package simulation

import (
	"fmt"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

func (s *simulation) logWrite(verb string, o *object) {
	switch {
	case s.trace == nil || o.Kind == kindBinding:
	case o.Kind == kindSet:
		s.logf("%s %s: %s", verb, o, describeSet(o))
	case o.Kind == kindJob:
		s.logf("%s %s: %s", verb, o, planOf(o))
	case o.Name == membersConfigMap:
		members, forming := readMembers(o)
		s.logf("%s %s: %d members, forming %t", verb, o, members, forming)
	default:
		s.logf("%s %s", verb, o)
	}
}

func describeSet(o *object) string {
	strategy := fmt.Sprint("partition ", o.partition())
	if o.onDelete() {
		strategy = "OnDelete"
	}
	text := fmt.Sprintf("%d replicas, template %s, %s", o.replicas(), o.revision, strategy)
	for _, template := range o.set.VolumeClaimTemplates {
		text += fmt.Sprintf(", %s %s", template.Name, template.Spec.Resources.Requests.Storage())
	}
	for _, mark := range []string{api.RolloutMark, api.KeptMark, api.StoppedMark, api.MembersMark, api.NextMembersMark,
		api.FormedMark} {
		if value := o.Annotations[mark]; value != "" {
			text += ", " + mark[len("druid-hooks.dev/"):] + "=" + value
		}
	}
	return text
}
