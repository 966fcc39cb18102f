// Package hooks is Metacontroller's three hooks for a DruidCluster, as pure functions:
// the cluster and what was observed go in, and the objects that should exist come out.
package hooks

import (
	"slices"
	"strings"
	"time"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/draft"
	"druid-hooks.dev/druid-hooks/hooks/drain"
	"druid-hooks.dev/druid-hooks/hooks/floor"
	"druid-hooks.dev/druid-hooks/hooks/guard"
	"druid-hooks.dev/druid-hooks/hooks/jobs"
	"druid-hooks.dev/druid-hooks/hooks/loadrules"
	"druid-hooks.dev/druid-hooks/hooks/observe"
	"druid-hooks.dev/druid-hooks/hooks/ownership"
	"druid-hooks.dev/druid-hooks/hooks/quorum"
	"druid-hooks.dev/druid-hooks/hooks/render"
	"druid-hooks.dev/druid-hooks/hooks/rollout"
	"druid-hooks.dev/druid-hooks/hooks/shutdown"
	"druid-hooks.dev/druid-hooks/hooks/status"
	"druid-hooks.dev/druid-hooks/hooks/volumes"
)

// Hooks holds the only setting that an answer depends on.
type Hooks struct {
	// Image is druid-hooks' own, which its Jobs run.
	Image string
}

// Sync answers the sync hook.
func (h Hooks) Sync(request *Request, now time.Time) (*Response, error) {
	if request.Finalizing {
		return h.Finalize(request, now)
	}
	d, err := h.open(request, now)
	if err != nil {
		return nil, err
	}
	rendered := h.check(d)
	if len(d.Faults) > 0 {
		d.Findings = nil
		d.Load(nil)
		return unchanged(d, status.Held)
	}
	d.Load(rendered)
	ownership.ReportCopies(d)
	guard.CheckApplyMode(d)
	if !d.Cluster.Spec.Paused && ownership.Adopt(d) {
		return unchangedButTasks(d, status.Held)
	}

	ownership.Yield(d)
	floor.Apply(d)
	drain.Apply(d)
	quorum.Apply(d)
	shutdown.Apply(d)
	volumes.RestartForCache(d)
	rollout.Apply(d)
	volumes.MarkCaches(d)
	guard.MarkStores(d)
	volumes.Grow(d)
	loadrules.Apply(d)

	if d.Cluster.Spec.Paused {
		d.Undo()
		return unchanged(d, status.Paused)
	}
	if d.Forced {
		d.Undo()
		d.Jobs.Only(jobs.KindGrow)
		return unchangedButTasks(d, status.Held)
	}
	awaitServiceAccount(d)
	return desired(d)
}

// open decodes a request into a draft that wants nothing yet.
func (h Hooks) open(request *Request, now time.Time) (*draft.Draft, error) {
	parent, faults, err := request.parent()
	if err != nil {
		return nil, err
	}
	// A status holds whole seconds, and must compare equal when it comes back.
	now = now.UTC().Truncate(time.Second)
	world, err := observe.Read(api.IdentityOf(parent).Namespace, request.Children, request.Related, now)
	if err != nil {
		return nil, unreadable(err)
	}
	d := draft.New(parent, world, h.Image, now)
	d.Faults = faults
	if err := volumes.Succeed(d); err != nil {
		return nil, unreadable(err)
	}
	return d, nil
}

// check validates, sizes and renders the spec, going on after a fault so that all are reported at once.
func (h Hooks) check(d *draft.Draft) *render.Cluster {
	misshapen := slices.Clone(d.Faults)
	cluster, faults := api.Resolve(d.Parent)
	d.Cluster = cluster
	// A field that could not be decoded would be reported again as missing.
	d.Faults.Join(slices.DeleteFunc(faults, func(fault api.Fault) bool {
		return slices.ContainsFunc(misshapen, func(first api.Fault) bool { return strings.HasPrefix(fault.Field+".", first.Field+".") })
	}))
	guard.Check(d)
	volumes.Settle(d)
	rendered, faults := render.All(cluster, h.Image)
	d.Faults.Join(faults)
	return rendered
}

// awaitServiceAccount holds back a new cluster's StatefulSets for one sync. Children are created
// in no fixed order, and a pod is forbidden until its ServiceAccount exists.
// If that is refused for long, the StatefulSets are created anyway, and their events say why.
func awaitServiceAccount(d *draft.Draft) {
	const patience = 2 * time.Minute
	awaited := d.Others[[2]string{"ServiceAccount", d.ServiceAccount()}] != nil && d.World.Child("ServiceAccount", d.ServiceAccount()) == nil
	if awaited && d.AsksAgain() && d.Jobs.Before(d.Parent.CreationTimestamp.Add(patience)) {
		for _, g := range d.Groups {
			g.Omitted = g.Omitted || g.Live == nil
		}
	}
}
