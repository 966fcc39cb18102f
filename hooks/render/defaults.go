package render

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// fillDefaults does to our pods what the API server would. Later answers repeat the live
// template, so a first one without its defaults would cost every StatefulSet an update.
func fillDefaults(pod *corev1.PodSpec) {
	pod.DNSPolicy = cmp.Or(pod.DNSPolicy, corev1.DNSClusterFirst)
	pod.RestartPolicy = cmp.Or(pod.RestartPolicy, corev1.RestartPolicyAlways)
	pod.SchedulerName = cmp.Or(pod.SchedulerName, corev1.DefaultSchedulerName)
	pod.DeprecatedServiceAccount = cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount)
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			fillContainerDefaults(&containers[i])
		}
	}
	mode := new(corev1.ConfigMapVolumeSourceDefaultMode)
	for _, volume := range pod.Volumes {
		switch {
		case volume.ConfigMap != nil:
			volume.ConfigMap.DefaultMode = cmp.Or(volume.ConfigMap.DefaultMode, mode)
		case volume.Projected != nil:
			volume.Projected.DefaultMode = cmp.Or(volume.Projected.DefaultMode, mode)
		case volume.Secret != nil:
			volume.Secret.DefaultMode = cmp.Or(volume.Secret.DefaultMode, mode)
		}
	}
}

func fillContainerDefaults(container *corev1.Container) {
	container.TerminationMessagePath = cmp.Or(container.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	container.TerminationMessagePolicy = cmp.Or(container.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	// Without a tag, or with latest, the policy is left to the API server.
	_, tag, _ := strings.Cut(container.Image[strings.LastIndex(container.Image, "/")+1:], ":")
	if tag != "" && !strings.HasPrefix(tag, "latest") {
		container.ImagePullPolicy = cmp.Or(container.ImagePullPolicy, corev1.PullIfNotPresent)
	}
	for _, probe := range []*corev1.Probe{container.StartupProbe, container.ReadinessProbe, container.LivenessProbe} {
		if probe != nil {
			probe.SuccessThreshold = cmp.Or(probe.SuccessThreshold, 1)
		}
	}
}
