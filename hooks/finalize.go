package hooks

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks/policy"
)

// Finalize answers the finalize hook. It scales down in order, and then deletes the claims if
// volumeRetention says so. It drops no child, which the garbage collector does, and needs no valid spec.
func (h Hooks) Finalize(request *Request, now time.Time) (*Response, error) {
	parent, _, world, err := request.read(now)
	if err != nil {
		return nil, err
	}
	view, err := policy.NewTeardownView(parent, world, wholeSeconds(now))
	if err != nil {
		return nil, unreadable(err)
	}
	// Metacontroller also calls this hook for a cluster that has only left its shard.
	deleted := parent.DeletionTimestamp != nil
	orphaning := slices.Contains(parent.Finalizers, metav1.FinalizerOrphanDependents) || len(world.Orphans(view.Identity)) > 0
	stages := policy.ForTeardown()
	if !deleted || orphaning {
		stages = policy.ForLettingGo()
	}
	response, err := h.answer(view, stages)
	if err != nil {
		return nil, err
	}
	response.Finalized = !deleted || orphaning || view.TornDown()
	if !deleted {
		response.Status, response.Changed = parent.Status, nil
	}
	return response, nil
}
