package simulation

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

// ourSets lists the StatefulSets in a table that the hook made.
func (s *simulation) ourSets(sets table) []*object {
	return slices.DeleteFunc(sets.sorted(), func(set *object) bool { return s.others[set.UID] })
}

// pickSet gives one of our StatefulSets that has one of the roles, or nil.
func (s *simulation) pickSet(roles ...api.Role) *object {
	sets := slices.DeleteFunc(s.ourSets(s.store[kindSet]), func(set *object) bool {
		return set.terminating() || !slices.Contains(roles, set.role())
	})
	if len(sets) == 0 {
		return nil
	}
	return pickFocused(s, sets, func(set *object) bool { return set.group() == s.focus })
}

func (s *simulation) editSet(set *object, change func(*appsv1.StatefulSetSpec)) {
	next, spec := set.edit(), *set.set
	change(&spec)
	next.setSpec(spec)
	s.logWrite("edits", next)
	s.put(next)
}

// scaleFromOutside is an autoscaler or `kubectl scale`. An autoscaler is idle at zero.
func (s *simulation) scaleFromOutside() {
	if set := s.pickSet(api.Broker, api.MiddleManager, api.Historical); set != nil && set.replicas() > 0 {
		s.editSet(set, func(spec *appsv1.StatefulSetSpec) { spec.Replicas = new(pick[int32](s, 1, 2, 3, 4)) })
	}
}

func (s *simulation) restartFromOutside() {
	if set := s.pickSet(api.Broker, api.MiddleManager, api.Historical); set != nil {
		s.editSet(set, func(spec *appsv1.StatefulSetSpec) {
			spec.Template.Annotations = with(spec.Template.Annotations, api.KubectlRestartAnnotation, s.stamp())
		})
	}
}

func (s *simulation) deleteSet() {
	if set := s.pickSet(api.Broker, api.Historical, api.ZooKeeper); set != nil {
		s.delete(set, metav1.DeletePropagationBackground)
	}
}

// copySet is a user who saves a StatefulSet, renames it and applies it again, labels and all.
func (s *simulation) copySet() {
	set := s.pickSet(api.Broker, api.Historical)
	if set == nil || s.store[kindSet][set.Name+"-mine"] != nil {
		return
	}
	renamed := set.edit()
	renamed.Name, renamed.OwnerReferences = set.Name+"-mine", nil
	s.addOthers(renamed)
}

// addNeighbour is the cluster wiki-hot, and a claim that was made by hand.
func (s *simulation) addNeighbour() {
	set := s.pickSet(api.Historical)
	if set == nil || s.store[kindSet]["wiki-hot-a"] != nil {
		return
	}
	neighbour := set.edit()
	neighbour.ObjectMeta = metav1.ObjectMeta{Name: "wiki-hot-a",
		Labels: api.Identity{Name: "wiki-hot"}.GroupLabels(api.Historical, "a")}
	spec := *set.set
	spec.Template.Labels = neighbour.Labels
	neighbour.setSpec(spec)
	s.addOthers(neighbour)
	s.ensureClaim("data-wiki-historical-backup-0", set.set.VolumeClaimTemplates[0])
	s.others[s.store[kindClaim]["data-wiki-historical-backup-0"].UID] = true
}

// addOthers creates somebody else's StatefulSet and its first claims. It gets no pods.
func (s *simulation) addOthers(set *object) {
	s.logf("creates %s", set)
	s.put(set)
	s.others[set.UID] = true
	for _, template := range set.set.VolumeClaimTemplates {
		name := api.ClaimName(template.Name, set.Name, 0)
		template.Labels = set.Labels
		s.ensureClaim(name, template)
		s.others[s.store[kindClaim][name].UID] = true
	}
}
