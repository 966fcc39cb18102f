package release

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// rendered has the parts of a child, of any kind, that users' own objects and patches refer to.
type rendered struct {
	Kind     string
	Metadata metav1.ObjectMeta
	Data     map[string]string
	Spec     struct {
		ServiceName          string
		Selector             json.RawMessage
		Ports                []corev1.ServicePort
		Template             corev1.PodTemplateSpec
		VolumeClaimTemplates []corev1.PersistentVolumeClaim
	}
}

var (
	checksumInName = regexp.MustCompile(`-[0-9a-f]{8,}$`)
	// The manual shows only these of the keys and volumes.
	documentedKeys    = []string{"runtime.properties", "jvm.config", "log4j2.xml", "forming"}
	documentedVolumes = []string{"config", "files", "data", "deep-storage", "tmp"}
)

// objects renders an open and a secured cluster.
func objects(t *testing.T, p Product) (facts []string) {
	for _, spec := range []string{"default", "secured"} {
		var list struct{ Items []rendered }
		require.NoError(t, json.Unmarshal([]byte(output(t, p, "render", "-o", "json", "testdata/specs/"+spec+".yaml")), &list))
		for _, object := range list.Items {
			name := fmt.Sprintf("%s %s/%s", spec, object.Kind, checksumInName.ReplaceAllString(object.Metadata.Name, "-*"))
			facts = append(facts, name)
			for _, fact := range object.facts(t) {
				facts = append(facts, name+": "+fact)
			}
		}
	}
	return facts
}

func (r *rendered) facts(t *testing.T) (facts []string) {
	add := func(format string, args ...any) { facts = append(facts, fmt.Sprintf(format, args...)) }
	for key, value := range r.Metadata.Labels {
		add("label %s=%s", key, value)
	}
	for key := range r.Data {
		if slices.Contains(documentedKeys, key) {
			add("key %s", key)
		}
	}
	if r.Spec.Selector != nil {
		selector, err := json.Marshal(r.Spec.Selector)
		require.NoError(t, err)
		add("selector %s", selector)
	}
	for _, port := range r.Spec.Ports {
		add("port %s %d", port.Name, port.Port)
	}
	if r.Spec.ServiceName != "" {
		add("pods' domain %s, account %s", r.Spec.ServiceName, r.Spec.Template.Spec.ServiceAccountName)
	}
	for key, value := range r.Spec.Template.Labels {
		add("pod label %s=%s", key, value)
	}
	for _, container := range r.Spec.Template.Spec.Containers {
		for _, port := range container.Ports {
			add("container %s, port %s %d", container.Name, port.Name, port.ContainerPort)
		}
		for _, mount := range container.VolumeMounts {
			if slices.Contains(documentedVolumes, mount.Name) {
				add("container %s, volume %s at %s", container.Name, mount.Name, mount.MountPath)
			}
		}
	}
	for _, claim := range r.Spec.VolumeClaimTemplates {
		for key, value := range claim.Labels {
			add("claim %s, label %s=%s", claim.Name, key, value)
		}
	}
	return facts
}

var alertName = regexp.MustCompile(`alert: (\w+)`)

// manifests lists the paths that users apply, the alerts and the chart's values.
func manifests(t *testing.T, p Product) (facts []string) {
	for _, pattern := range []string{"manifests/*/kustomization.yaml", "manifests/kustomization.yaml", "manifests/rbac/*",
		"manifests/argocd/*", "manifests/monitoring/*", "manifests/schema/*", "examples/*.yaml"} {
		paths, err := filepath.Glob(filepath.Join(p.Source, pattern))
		require.NoError(t, err)
		for _, path := range paths {
			facts = append(facts, "file "+path[len(p.Source+string(os.PathSeparator)):])
		}
	}
	for _, match := range alertName.FindAllStringSubmatch(read(t, p.Source, "manifests/monitoring/alerts.yaml"), -1) {
		facts = append(facts, "alert "+match[1])
	}
	var values map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(read(t, p.Source, "manifests/chart/values.yaml")), &values))
	return append(facts, keys("chart value ", values)...)
}

func keys(prefix string, values map[string]any) (paths []string) {
	for key, value := range values {
		paths = append(paths, prefix+key)
		if inner, ok := value.(map[string]any); ok {
			paths = append(paths, keys(prefix+key+".", inner)...)
		}
	}
	return paths
}
