package simulation

import (
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

// setMemory is what outlives one StatefulSet under a name.
type setMemory struct {
	revisions map[string]*corev1.PodTemplateSpec
	// countedAt is the clock when its pods were last counted.
	countedAt int
}

func (s *simulation) syncSets() {
	for _, set := range s.store[kindSet].sorted() {
		if !s.others[set.UID] && !s.unlucky(4) {
			s.as(bySets, func() { s.syncSet(set) })
		}
	}
}

// syncSet is the StatefulSet controller for podManagementPolicy Parallel. As in
// Kubernetes, the status counts the pods as they were before this turn's changes.
func (s *simulation) syncSet(set *object) {
	memory := s.sets[set.Name]
	if memory == nil {
		memory = &setMemory{revisions: map[string]*corev1.PodTemplateSpec{}}
		s.sets[set.Name] = memory
	}
	memory.revisions[set.revision] = &set.set.Template
	pods := s.adopt(set)
	status := s.count(set, pods)
	if !set.terminating() {
		s.scale(set, pods, status.CurrentRevision)
		if !set.onDelete() && s.roll(set, pods) {
			status.CurrentReplicas--
		}
	}
	memory.countedAt = s.clock
	if n := set.replicas(); !set.onDelete() && status.Replicas == n && status.UpdatedReplicas == n && status.ReadyReplicas == n {
		status.CurrentRevision, status.CurrentReplicas = status.UpdateRevision, status.UpdatedReplicas
	}
	if !reflect.DeepEqual(status, set.counts()) {
		s.logf("counts %s: %d pods, %d ready, %d available, %d current, %d updated",
			set.Name, status.Replicas, status.ReadyReplicas, status.AvailableReplicas, status.CurrentReplicas, status.UpdatedReplicas)
		s.setStatus(set, status)
	}
}

// adopt gives a StatefulSet's pods. A new one may not see its orphans at first.
func (s *simulation) adopt(set *object) []*pod {
	pods := s.podsOf(set.Name)
	late := set.counts().ObservedGeneration == 0 && s.unlucky(2)
	for _, p := range pods {
		if p.owner == "" && !late && !p.terminating && !set.terminating() {
			p.owner = set.UID
			s.touch(p)
		}
	}
	return slices.DeleteFunc(pods, func(p *pod) bool { return p.owner != set.UID })
}

func (s *simulation) count(set *object, pods []*pod) appsv1.StatefulSetStatus {
	status := appsv1.StatefulSetStatus{ObservedGeneration: set.Generation, CurrentRevision: set.counts().CurrentRevision,
		UpdateRevision: set.revision}
	if status.CurrentRevision == "" {
		status.CurrentRevision = set.revision
	}
	for _, p := range pods {
		status.Replicas++
		if p.ready {
			status.ReadyReplicas++
		}
		if s.available(set, p) {
			status.AvailableReplicas++
		}
		if !p.terminating && p.revision == status.CurrentRevision {
			status.CurrentReplicas++
		}
		if !p.terminating && p.revision == status.UpdateRevision {
			status.UpdatedReplicas++
		}
	}
	return status
}

func (s *simulation) scale(set *object, pods []*pod, currentRevision string) {
	for ordinal := range set.replicas() {
		name := api.PodName(set.Name, ordinal)
		if s.pods[name] != nil || s.store[kindAccount][set.set.Template.Spec.ServiceAccountName] == nil {
			continue
		}
		p := &pod{name: name, set: set.Name, ordinal: ordinal, role: set.role(), owner: set.UID, revision: set.revision}
		if !set.onDelete() && ordinal < set.partition() {
			p.revision = currentRevision
		}
		p.template = s.sets[set.Name].revisions[p.revision]
		if !s.admitPod(set, p) {
			continue
		}
		s.logf("creates the pod %s on %s", name, p.revision)
		p.uid, p.createdAt, s.pods[name] = s.newUID(), s.now, p
		p.born = s.clock
		s.noteDown(p)
	}
	for _, p := range pods {
		if p.ordinal >= set.replicas() {
			s.stop(p, "to scale in")
		}
	}
}

// admitPod makes the pod's claims, and says whether the pod can be made too.
func (s *simulation) admitPod(set *object, p *pod) bool {
	for _, template := range set.set.VolumeClaimTemplates {
		name := api.ClaimName(template.Name, set.Name, p.ordinal)
		if s.store[kindClaim][name] == nil && !s.admits(kindClaim, name, set.UID) {
			return false
		}
		p.claims = append(p.claims, name)
		s.ensureClaim(name, template)
	}
	if flawOf(p.template) == isRefused {
		s.warnings[set.UID] = "an admission rule forbids the pod " + p.name
		return false
	}
	return s.admits(kindPod, p.name, set.UID)
}

func (s *simulation) ensureClaim(name string, template corev1.PersistentVolumeClaim) {
	if s.store[kindClaim][name] != nil {
		return
	}
	spec := template.Spec
	if spec.StorageClassName == nil {
		spec.StorageClassName = new(expandableClass)
	}
	s.put(&object{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: kindClaim},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: template.Labels, Annotations: template.Annotations},
		Spec:       encode(&spec), claim: &spec, Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimPending},
	})
}

// roll deletes at most one outdated pod, and says whether it did. With the
// gate on, any pod that is not available stops it; with the gate off, only a higher one that is not ready.
func (s *simulation) roll(set *object, pods []*pod) bool {
	byOrdinal := make([]*pod, set.replicas())
	for _, p := range pods {
		if p.ordinal < set.replicas() {
			byOrdinal[p.ordinal] = p
		}
	}
	if s.gate && slices.ContainsFunc(byOrdinal, func(p *pod) bool { return !p.serving() || !s.available(set, p) }) {
		return false
	}
	for ordinal := set.replicas() - 1; ordinal >= set.partition(); ordinal-- {
		p := byOrdinal[ordinal]
		if p != nil && p.revision != set.revision && !p.terminating {
			s.checkRestart(set, p)
			s.stop(p, "to update it")
			return true
		}
		if !p.serving() {
			break
		}
	}
	return false
}
