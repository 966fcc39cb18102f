package api

import corev1 "k8s.io/api/core/v1"

// HelperOverrides are the valid parts of helperResources, so that Jobs can run under any spec.
func (s *Spec) HelperOverrides() corev1.ResourceRequirements {
	return (&resolver{Cluster: &Cluster{Spec: s}}).helperResources()
}

func (r *resolver) helperResources() corev1.ResourceRequirements {
	requests, limits := r.requirements("spec.helperResources", r.Spec.HelperResources)
	return corev1.ResourceRequirements{Requests: requests, Limits: limits}
}
