package guard

import (
	"slices"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/draft"
	"druid-hooks.dev/druid-hooks/hooks/jobs"
	"druid-hooks.dev/druid-hooks/hooks/observe"
)

// CheckApplyMode notices a Metacontroller that writes with server-side apply. It then forces each answer
// with no resourceVersion, so one that rests on an old view would undo the step before it.
func CheckApplyMode(d *draft.Draft) {
	d.Forced = slices.ContainsFunc(d.World.Children, func(child *observe.Object) bool {
		// A task's objects are never updated, so they show the mode that they were made in.
		return child.ServerSideApplied() && child.Role() != jobs.Component
	})
	if d.Forced {
		d.Report(api.Ready, draft.Stuck, "ServerSideApply", "Metacontroller uses server-side apply, under which a change can be undone by the next, "+
			"so only claims are grown and every other change waits; run Metacontroller with --apply-strategy=dynamic-apply, its default")
	}
}
