package rollout

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/draft"
	"druid-hooks.dev/druid-hooks/hooks/jobs"
	"druid-hooks.dev/druid-hooks/hooks/observe"
	"druid-hooks.dev/druid-hooks/hooks/render"
)

// The states of a group in mid-roll, as its mark holds them.
const (
	// stepping lowers the partition by one whenever every pod is ready.
	stepping = "stepping"
	// resuming does the same after a second edit or a repair, when pods may be on three revisions.
	resuming = "resuming"
	// repairing replaces only the pods that are down, which no partition can pick out. A Job deletes them.
	repairing = "repairing"
	// reviving repairs a group that was wholly down before the change.
	reviving = "reviving"
)

var onDelete = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}

func state(g *draft.Group) string { return g.Mark(api.RolloutMark) }

func (r roll) enter(state string, strategy appsv1.StatefulSetUpdateStrategy) {
	r.SetMark(api.RolloutMark, state)
	r.Next.Spec.UpdateStrategy = strategy
}

// top is the partition that protects every pod that exists and stays.
func (r roll) top() int32 { return min(r.Live.Replicas(), r.Replicas()) }

// finish ends the rollout of a group whose pods are all updated and ready.
func finish(g *draft.Group) {
	if g.Live.Settled() {
		roll{Group: g}.enter("", render.RollingUpdate(0))
	}
}

func (r roll) begin() {
	was := state(r.Group)
	r.takeTemplate()
	repair := repairing
	if was == reviving || (was == "" && r.Live.Down()) {
		repair = reviving
	}
	switch {
	case r.Live.Empty():
		r.enter("", render.RollingUpdate(0))
	case r.Live.Down():
		r.enter(repair, render.RollingUpdate(0))
	case !r.Live.AllReady():
		r.enter(repair, onDelete)
	// Under OnDelete, Kubernetes never makes the updated revision the current one.
	case was == "" && r.Live.Settled() && r.Live.Status.CurrentReplicas >= r.Live.Replicas():
		r.enter(stepping, render.RollingUpdate(r.top()))
	default:
		r.enter(resuming, render.RollingUpdate(r.top()))
	}
	r.d.Work(r.Group, "RollingOut", "giving the StatefulSet its new pod template")
}

func (r roll) advance() {
	inRepair := state(r.Group) == repairing || state(r.Group) == reviving
	switch {
	case !r.Live.Fresh() || r.Replicas() != r.Live.Replicas():
		r.describe()
	case inRepair && r.Live.AllReady():
		r.enter(resuming, render.RollingUpdate(r.top()))
		r.describe()
	case inRepair:
		r.repair()
	case r.Live.AllReady():
		r.step()
	default:
		r.watch()
	}
}

func (r roll) describe() {
	count, updated := r.Live.Replicas(), r.Live.Status.UpdatedReplicas
	if partition := observe.PartitionOf(r.Next.Spec.UpdateStrategy); (state(r.Group) == stepping || state(r.Group) == resuming) && partition < count {
		r.d.Work(r.Group, "RollingOut", "restarting the pod %s (%d of %d)", api.PodName(r.Live.Name, partition), count-partition, count)
	} else if count == 1 {
		r.d.Work(r.Group, "RollingOut", "restarting the pod %s", api.PodName(r.Live.Name, 0))
	} else {
		r.d.Work(r.Group, "RollingOut", "waiting for every pod to be ready; %d of %d have the new template", updated, count)
	}
}

// step frees the next pod, once the last is back.
func (r roll) step() {
	status, count := r.Live.Status, r.Live.Replicas()
	partition := min(r.Live.Partition(), count)
	// A terminating pod can still count as ready, but it counts under neither revision.
	noneStopping := state(r.Group) == resuming || status.CurrentReplicas+status.UpdatedReplicas >= count
	if partition > 0 && status.UpdatedReplicas >= count-partition && noneStopping {
		if r.blocker != "" {
			r.wait()
			return
		}
		r.Next.Spec.UpdateStrategy = render.RollingUpdate(partition - 1)
	}
	r.describe()
}

// watch waits for a pod that is down. It turns to repair only if no updated pod
// is among them, since otherwise the new template may be what is broken.
func (r roll) watch() {
	r.describe()
	onlyOutdated := r.Live.Status.UpdatedReplicas == 0 && r.Live.Partition() >= r.Live.Replicas()
	if r.Step.Overdue && !onlyOutdated {
		note, done := r.inspect(false)
		onlyOutdated = done && len(note.Outdated) > 0 && slices.Equal(note.Outdated, note.Unready)
	}
	if onlyOutdated {
		r.enter(repairing, onDelete)
	}
}

func (r roll) repair() {
	r.describe()
	status := r.Live.Status
	if status.UpdatedReplicas >= status.Replicas {
		if r.Step.Overdue {
			r.inspect(false)
		}
		return
	}
	if status.ReadyReplicas > 0 && !r.Live.OnDelete() {
		// With partition 0, Kubernetes would go on to the pod that has just recovered.
		r.Next.Spec.UpdateStrategy = onDelete
		return
	}
	// Once the pods that are down have the new template, the partition shields the rest from it again.
	if note, done := r.inspect(true); done && len(note.Unready) > 0 && len(note.Outdated) == 0 && state(r.Group) == repairing && status.ReadyReplicas > 0 {
		r.enter(resuming, render.RollingUpdate(r.top()))
	}
}

// inspect asks a Job which pods are down. The hook itself sees only counts.
func (r roll) inspect(repair bool) (note jobs.Note, done bool) {
	status := r.Live.Status
	record := r.d.Jobs.Want(jobs.Task{Lane: "pods/" + r.Live.Name, Plan: jobs.Plan{Kind: jobs.KindPods, Pods: &jobs.Pods{
		StatefulSet: r.Live.Name, Replicas: r.Live.Replicas(), Revision: status.UpdateRevision, Repair: repair,
		Ready: status.ReadyReplicas, Updated: status.UpdatedReplicas,
	}}})
	if trouble := record.Trouble(); trouble != "" {
		r.Step.Advice = trouble
	}
	if !record.Succeeded() {
		return note, false
	}
	if unready := record.Note.Unready; len(unready) > 0 {
		r.Step.Advice = "not ready: " + strings.Join(unready, ", ") + "; read `kubectl describe pod " + unready[0] + "` and its log, then correct or revert the spec"
	}
	return record.Note, true
}
