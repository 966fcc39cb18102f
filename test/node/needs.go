package node

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

func (p *Pods) claimsAreBound(pod *corev1.Pod) bool {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		claim, err := p.claims.PersistentVolumeClaims(pod.Namespace).Get(volume.PersistentVolumeClaim.ClaimName)
		if err != nil || claim.Status.Phase != corev1.ClaimBound {
			return false
		}
	}
	return true
}

// readConfig is incomplete while a kubelet would not start the pod.
func (p *Pods) readConfig(pod *corev1.Pod) (config string, complete bool) {
	var text strings.Builder
	for _, use := range configMapUses(&pod.Spec) {
		configMap, err := p.configMaps.ConfigMaps(pod.Namespace).Get(use.name)
		present := err == nil
		if present && use.key != "" {
			_, present = configMap.Data[use.key]
		}
		if present {
			fmt.Fprintln(&text, configMap.Data)
		} else if use.optional == nil || !*use.optional {
			return "", false
		}
	}
	return text.String(), true
}

type configMapUse struct {
	name, key string
	optional  *bool
}

// ConfigMaps names those that a pod reads.
func ConfigMaps(spec *corev1.PodSpec) []string {
	var names []string
	for _, use := range configMapUses(spec) {
		names = append(names, use.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func configMapUses(spec *corev1.PodSpec) []configMapUse {
	var uses []configMapUse
	for _, volume := range spec.Volumes {
		if source := volume.ConfigMap; source != nil {
			uses = append(uses, configMapUse{name: source.Name, optional: source.Optional})
		}
		if volume.Projected == nil {
			continue
		}
		for _, projection := range volume.Projected.Sources {
			if source := projection.ConfigMap; source != nil {
				uses = append(uses, configMapUse{name: source.Name, optional: source.Optional})
			}
		}
	}
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && from.ConfigMapKeyRef != nil {
				uses = append(uses,
					configMapUse{from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional})
			}
		}
	}
	return uses
}
