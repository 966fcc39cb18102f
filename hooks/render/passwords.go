package render

import (
	corev1 "k8s.io/api/core/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/render/config"
)

// InternalPasswordOf reads from a Druid pod where it finds the password of api.InternalUser, or gives nil.
func InternalPasswordOf(pod *corev1.PodSpec) *api.KeyRef {
	return secretKeyOf(pod, config.InternalPasswordVariable)
}

// AdminPasswordOf is the same for api.AdminUser. Only a Coordinator that has this authenticator knows it.
func AdminPasswordOf(pod *corev1.PodSpec, authenticator string) *api.KeyRef {
	return secretKeyOf(pod, config.AdminPasswordVariable(authenticator))
}

func secretKeyOf(pod *corev1.PodSpec, variable string) *api.KeyRef {
	for _, container := range pod.Containers {
		for _, v := range container.Env {
			if from := v.ValueFrom; v.Name == variable && from != nil && from.SecretKeyRef != nil {
				return &api.KeyRef{Name: from.SecretKeyRef.Name, Key: from.SecretKeyRef.Key}
			}
		}
	}
	return nil
}
