package tasks

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/jobs"
	"druid-hooks.dev/druid-hooks/hooks/observe"
)

// adopt stops at the first failure, since the StatefulSets at the end of the list are what keeps the task wanted.
func (t *Task) adopt(ctx context.Context) error {
	for _, target := range t.Plan.Adopt.Objects {
		if err := t.relabel(ctx, target); unlessGone(err) != nil {
			return fmt.Errorf("relabel %s/%s: %w", target.Resource, target.Name, err)
		}
	}
	return nil
}

// relabel checks each object itself: the hook knows most of them only by name.
func (t *Task) relabel(ctx context.Context, target jobs.Target) error {
	var object observe.Object
	if err := t.Kube.Get(ctx, target, &object); err != nil {
		return err
	}
	parent := t.Plan.Adopt.ParentUID
	if !object.Orphaned(api.Identity{Name: t.Plan.Cluster}) || object.Labels[api.ParentUIDLabel] == parent {
		return nil
	}
	patch, err := json.Marshal(metadataPatch{patchedMetadata{UID: types.UID(object.UID), Labels: map[string]string{api.ParentUIDLabel: parent}}})
	if err != nil {
		return err
	}
	return t.Kube.Patch(ctx, target, types.MergePatchType, patch)
}
