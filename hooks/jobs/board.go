// Package jobs turns what must be done, rather than declared, into one-off Jobs.
//
// A wanted task goes through these states, each decided from what is observed:
//
//	requested  its Role, RoleBinding and ServiceAccount are returned
//	started    those are observed and its lane is free, so its Job is returned too
//	failed     its Job stays for a minute, is dropped, and so starts again
//	succeeded  its rights are dropped; its Job stays for as long as it is wanted
//
// The objects' names follow from the task, and none is ever updated.
package jobs

import (
	"slices"
	"time"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/observe"
	"druid-hooks.dev/druid-hooks/hooks/render"
)

const (
	// RetryDelay is how long a failed Job stays.
	RetryDelay = time.Minute
	// finishTime is how long a short task that is no longer wanted may run on, rather than lose its rights in mid-write.
	finishTime = 2 * time.Minute
)

// Board collects the tasks that one answer wants.
type Board struct {
	Records []*Record

	parent  *api.DruidCluster
	world   *observe.World
	image   string
	now     time.Time
	wanted  []Task
	held    map[string]bool
	wakeUps []time.Time
}

// NewBoard reads the tasks that exist. New ones run the given image.
func NewBoard(parent *api.DruidCluster, world *observe.World, image string, now time.Time) *Board {
	return &Board{Records: readRecords(world), parent: parent, world: world, image: image, now: now, held: map[string]bool{}}
}

// Of lists the records of one kind.
func (b *Board) Of(kind Kind) []*Record {
	return slices.DeleteFunc(slices.Clone(b.Records), func(r *Record) bool { return r.Plan.Kind != kind })
}

// Replacing says whether some task holds a successor for a StatefulSet.
func (b *Board) Replacing(statefulSet string) bool {
	return slices.ContainsFunc(b.Records, func(r *Record) bool { return r.Successor != nil && r.Successor.Name == statefulSet })
}

func (b *Board) record(name string) *Record {
	if i := slices.IndexFunc(b.Records, func(r *Record) bool { return r.Name == name }); i >= 0 {
		return b.Records[i]
	}
	return nil
}

// Want asks for a task, and gives what is observed of it so far, which may be nil.
func (b *Board) Want(task Task) *Record {
	id := api.IdentityOf(b.parent)
	task.Plan.Namespace, task.Plan.Cluster, task.Plan.Job = id.Namespace, id.Name, ""
	// With the parent's UID in the name, the orphans of an earlier cluster block nothing.
	task.Plan.Job = id.Name + "-" + string(task.Plan.Kind) + "-" + api.Checksum(id.UID, encode(task))
	b.wanted = append(b.wanted, task)
	return b.record(task.Plan.Job)
}

// Continue goes on wanting a task that exists.
func (b *Board) Continue(record *Record) *Record {
	b.wanted = append(b.wanted, record.Task)
	return record
}

// Hold keeps what exists of a task as a record, and starts nothing.
func (b *Board) Hold(record *Record) { b.held[record.Name] = true }

// Only withdraws the wanted tasks of every other kind, and holds their records.
func (b *Board) Only(kind Kind) {
	b.wanted = slices.DeleteFunc(b.wanted, func(task Task) bool { return task.Plan.Kind != kind })
	for _, record := range b.Records {
		if record.Plan.Kind != kind {
			b.Hold(record)
		}
	}
}

// Before says whether a time is still to come, and if so asks for a sync then.
func (b *Board) Before(t time.Time) bool {
	if b.now.Before(t) {
		b.wakeUps = append(b.wakeUps, t)
	}
	return b.now.Before(t)
}

// WakeUps are the times at which the answer would change with nothing else changing.
func (b *Board) WakeUps() []time.Time { return b.wakeUps }

// Children gives the objects to create, and the observed ones to keep.
func (b *Board) Children() (create []render.Object, keep []*observe.Object) {
	id := api.IdentityOf(b.parent)
	needsAccount := false
	ensure := func(object render.Object) bool {
		live := b.world.Child(object.GetObjectKind().GroupVersionKind().Kind, object.GetName())
		if live == nil {
			create = append(create, object)
		} else {
			keep = append(keep, live)
		}
		return live != nil && !live.Terminating()
	}
	account := b.world.Child("ServiceAccount", accountName(id))
	for _, task := range b.wanted {
		record := b.record(task.Plan.Job)
		if record != nil && record.Job != nil && !b.expired(record) {
			keep = append(keep, &record.Job.Object)
		}
		if record.Succeeded() {
			continue
		}
		needsAccount = true
		// Children are created in no fixed order, so the Job waits until its rights are seen.
		hasRole, hasBinding := ensure(role(id, task)), ensure(binding(id, task))
		if hasRole && hasBinding && account != nil && b.laneFree(task.Lane) {
			create = append(create, job(b.parent, task, b.image))
		}
	}
	for _, record := range b.Records {
		kept := b.unwanted(record)
		keep = append(keep, kept...)
		needsAccount = needsAccount || (len(kept) > 0 && record.Running())
	}
	if needsAccount {
		ensure(serviceAccount(id))
	}
	return create, keep
}

func (b *Board) laneFree(lane string) bool {
	return !slices.ContainsFunc(b.Records, func(r *Record) bool { return r.Lane == lane && r.Job != nil })
}

// expired says whether a wanted task's Job should go, so that it is run again.
func (b *Board) expired(record *Record) bool {
	switch {
	case record.Failed():
		return !b.Before(record.Job.FinishedAt().Add(RetryDelay))
	case record.Succeeded() && traitsOf(record.Plan.Kind).repeatAfter > 0:
		return !b.Before(record.Job.FinishedAt().Add(traitsOf(record.Plan.Kind).repeatAfter))
	}
	return false
}

// unwanted gives the objects that stay of a task that this answer did not ask for.
func (b *Board) unwanted(record *Record) []*observe.Object {
	if slices.ContainsFunc(b.wanted, func(task Task) bool { return task.Plan.Job == record.Name }) {
		return nil
	}
	long := traitsOf(record.Plan.Kind).interruptible
	finishing := record.Running() && !long && b.Before(record.Job.CreationTimestamp.Add(finishTime))
	if !finishing && !b.held[record.Name] {
		return nil
	}
	objects := []*observe.Object{record.Role, b.world.Child("RoleBinding", record.Name)}
	if record.Job != nil && (record.Job.Finished() || !long || record.Role == nil) {
		objects = append(objects, &record.Job.Object)
	}
	return slices.DeleteFunc(objects, func(o *observe.Object) bool { return o == nil })
}

// traits are how the board treats a kind of task.
type traits struct {
	// deadline fails a Job that cannot start, or hangs.
	deadline time.Duration
	// repeatAfter runs a task again if it succeeded and is still wanted, because what it saw has changed since.
	repeatAfter time.Duration
	// interruptible tasks are stopped as soon as they are not wanted.
	interruptible bool
}

func traitsOf(kind Kind) traits {
	const short = 10 * time.Minute
	switch kind {
	case KindDecommission:
		return traits{deadline: 6 * time.Hour, interruptible: true}
	case KindRules, KindEnsemble:
		return traits{deadline: short, interruptible: true}
	case KindPods:
		return traits{deadline: short, repeatAfter: 5 * time.Minute}
	default:
		return traits{deadline: short, repeatAfter: RetryDelay}
	}
}
