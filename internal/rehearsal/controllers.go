package rehearsal

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/jobs"
)

// MostPods bounds a rehearsal, which takes a sync for each pod that restarts.
const MostPods = 2000

func (s *Stage) runStatefulSet(data json.RawMessage) (bool, error) {
	var set appsv1.StatefulSet
	if err := json.Unmarshal(data, &set); err != nil {
		return false, err
	}
	template, err := json.Marshal(set.Spec.Template)
	if err != nil {
		return false, err
	}
	revision, count := api.Checksum(string(template)), max(ptr.Deref(set.Spec.Replicas, 1), 0)
	total := int(count)
	for name, pods := range s.pods {
		if name != set.Name {
			total += len(pods)
		}
	}
	if total > MostPods {
		return false, fmt.Errorf("the cluster has more than the %d pods that can be rehearsed; use `druid-hooks render` to check the spec", MostPods)
	}
	s.movePods(&set, revision, count)
	if err := s.makeClaims(&set, count); err != nil {
		return false, err
	}

	status := appsv1.StatefulSetStatus{ObservedGeneration: set.Generation, Replicas: count, ReadyReplicas: count, AvailableReplicas: count, UpdateRevision: revision}
	for _, pod := range s.pods[set.Name] {
		if pod == revision {
			status.UpdatedReplicas++
		}
	}
	if status.CurrentReplicas = count - status.UpdatedReplicas; status.CurrentReplicas == 0 {
		status.CurrentReplicas, status.CurrentRevision = count, revision
	}
	if equality.Semantic.DeepEqual(set.Status, status) {
		return false, nil
	}
	set.Status = status
	return true, put(s.Request.Children, StatefulSets, set.Name, &set)
}

func (s *Stage) movePods(set *appsv1.StatefulSet, revision string, count int32) {
	group := set.Labels[api.GroupLabel]
	pods, known := s.pods[set.Name]
	if !known && set.Status.Replicas > 0 {
		pods = slices.Repeat([]string{revision}, int(count)) // it was running before the rehearsal
	}
	if had := int32(len(pods)); had != count {
		s.Events = append(s.Events, Event{Group: group, Scaled: &Scale{had, count}})
		pods = append(pods[:min(had, count)], slices.Repeat([]string{revision}, int(max(count-had, 0)))...)
	}
	var partition int32
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		partition = max(ptr.Deref(rolling.Partition, 0), 0)
	}
	for ordinal := count - 1; ordinal >= partition && set.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType; ordinal-- {
		if pods[ordinal] != revision {
			pods[ordinal] = revision
			s.Events = append(s.Events, Event{Group: group, Restarted: api.PodName(set.Name, ordinal)})
		}
	}
	s.pods[set.Name] = pods
}

func (s *Stage) makeClaims(set *appsv1.StatefulSet, count int32) error {
	for _, claim := range set.Spec.VolumeClaimTemplates {
		volume := claim.Name
		for ordinal := range count {
			if claim.Name = api.ClaimName(volume, set.Name, ordinal); s.Request.Related[Claims][claim.Name] != nil {
				continue
			}
			s.uids++
			claim.Namespace, claim.UID = set.Namespace, types.UID("uid-"+strconv.Itoa(s.uids))
			claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, Capacity: claim.Spec.Resources.Requests}
			if err := put(s.Request.Related, Claims, claim.Name, &claim); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Stage) runJob(data json.RawMessage) (bool, error) {
	var job batchv1.Job
	if err := json.Unmarshal(data, &job); err != nil || job.Status.Succeeded > 0 {
		return false, err
	}
	containers := job.Spec.Template.Spec.Containers
	plan := &jobs.Plan{}
	if len(containers) == 0 || len(containers[0].Args) < 2 || json.Unmarshal([]byte(containers[0].Args[1]), plan) != nil || !plan.Whole() {
		return false, errors.New("it holds no plan")
	}
	s.Events = append(s.Events, Event{Task: plan})
	for _, claim := range plan.DeleteClaims {
		delete(s.Request.Related[Claims], claim.Name)
	}
	if plan.Grow != nil {
		if err := s.grow(plan.Grow); err != nil {
			return false, err
		}
	}
	job.Status = batchv1.JobStatus{Succeeded: 1, CompletionTime: new(metav1.NewTime(s.Now))}
	return true, put(s.Request.Children, Jobs, job.Name, &job)
}

func (s *Stage) grow(plan *jobs.Grow) error {
	for _, patch := range plan.Patches {
		var claim corev1.PersistentVolumeClaim
		size, err := resource.ParseQuantity(patch.To)
		if err := errors.Join(err, json.Unmarshal(s.Request.Related[Claims][patch.Name], &claim)); err != nil {
			return fmt.Errorf("claim %s: %w", patch.Name, err)
		}
		claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: size}
		claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, Capacity: claim.Spec.Resources.Requests}
		if err := put(s.Request.Related, Claims, claim.Name, &claim); err != nil {
			return err
		}
	}
	if plan.Replace == nil {
		return nil
	}
	var set metav1.PartialObjectMetadata
	if json.Unmarshal(s.Request.Children[StatefulSets][plan.Replace.Name], &set) == nil && string(set.UID) == plan.Replace.UID && set.Generation == plan.Replace.Generation {
		delete(s.Request.Children[StatefulSets], set.Name)
	}
	return nil
}
