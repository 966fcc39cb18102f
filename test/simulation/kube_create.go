package simulation

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"druid-hooks.dev/druid-hooks/internal/task"
)

// Create is only for generated passwords, which no simulated cluster has.
func (k kube) Create(_ context.Context, target task.Target, _ []byte) error {
	return apierrors.NewForbidden(schema.GroupResource{Resource: target.Resource}, "", errors.New("no Role allows it"))
}
