package install

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"druid-hooks.dev/druid-hooks/hooks"
)

func TestTheRoleCoversEveryChildAndLookUp(t *testing.T) {
	var role rbacv1.ClusterRole
	first, _, _ := bytes.Cut(read(t, "manifests/rbac/metacontroller.yaml"), []byte("\n---\n"))
	require.NoError(t, yaml.UnmarshalStrict(first, &role))
	verbs := func(apiVersion, resource string) (allowed []string) {
		for _, rule := range role.Rules {
			if slices.Contains(rule.APIGroups, schema.FromAPIVersionAndKind(apiVersion, "").Group) &&
				slices.Contains(rule.Resources, resource) {
				allowed = append(allowed, rule.Verbs...)
			}
		}
		return allowed
	}

	var controller struct {
		Spec struct {
			ChildResources []struct{ APIVersion, Resource string }
		}
	}
	require.NoError(t, yaml.Unmarshal(read(t, "manifests/base/compositecontroller.yaml"), &controller))
	require.NotEmpty(t, controller.Spec.ChildResources)
	for _, child := range controller.Spec.ChildResources {
		assert.Subset(t, verbs(child.APIVersion, child.Resource), []string{"get", "list", "watch", "create", "update", "delete"},
			child.Resource)
	}

	parent, err := yaml.YAMLToJSON(read(t, "examples/smallest.yaml"))
	require.NoError(t, err)
	lookUps, err := hooks.Hooks{}.Customize(&hooks.Request{Parent: parent})
	require.NoError(t, err)
	for _, related := range lookUps.RelatedResources {
		assert.Subset(t, verbs(related.APIVersion, related.Resource), []string{"list", "watch"}, related.Resource)
	}

	assert.Equal(t, []string{"create"}, verbs("v1", "secrets"), "every other verb reads a Secret, or answers with one")
	assert.NotRegexp(t, `\*|escalate|bind\b|impersonate`, string(first))
}
