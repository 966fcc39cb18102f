package volumes

import (
	"cmp"
	"slices"

	"druid-hooks.dev/druid-hooks/hooks/draft"
	"druid-hooks.dev/druid-hooks/hooks/jobs"
	"druid-hooks.dev/druid-hooks/hooks/observe"
)

// Succeed puts each deleted StatefulSet's successor in its place, and keeps every record that
// may yet be needed for that. It runs first in every answer, whether the cluster is paused,
// invalid or being deleted, because otherwise running pods would be left with no controller.
func Succeed(d *draft.Draft) error {
	records := slices.DeleteFunc(d.Jobs.Of(jobs.KindGrow), func(r *jobs.Record) bool { return r.Successor == nil || r.Plan.Grow.Replace == nil })
	slices.SortStableFunc(records, likeliestFirst)
	present := func(name string) *observe.StatefulSet {
		if d.World.Child("StatefulSet", name) != nil {
			return d.World.StatefulSets[name]
		}
		return d.World.OtherStatefulSets[name]
	}
	for _, record := range records {
		name := record.Successor.Name
		set := present(name)
		if set == nil || mayHaveDeleted(d, record, set) {
			d.Jobs.Hold(record)
		}
		if set == nil && d.World.StatefulSets[name] == nil {
			if err := d.World.Expect(record.Successor, d.Now); err != nil {
				return err
			}
		}
	}
	return nil
}

// likeliestFirst ranks the tasks that could have deleted one StatefulSet.
func likeliestFirst(a, b *jobs.Record) int {
	switch {
	case a.Job != nil && b.Job == nil:
		return -1
	case a.Job == nil && b.Job != nil:
		return 1
	}
	return cmp.Or(b.Created().Compare(a.Created()), cmp.Compare(b.Plan.Grow.Replace.Generation, a.Plan.Grow.Replace.Generation))
}

// mayHaveDeleted allows for a view of the StatefulSet that is up to a minute older than the view of the task.
func mayHaveDeleted(d *draft.Draft, record *jobs.Record, set *observe.StatefulSet) bool {
	replace := record.Plan.Grow.Replace
	switch {
	case set.UID != replace.UID:
		return false
	case set.Terminating():
		return true
	case set.Generation > replace.Generation:
		return false
	case record.Running():
		return true
	case record.Job == nil:
		return d.Jobs.Before(record.Created().Add(jobs.RetryDelay))
	case record.Failed() && record.Note.Harmless:
		return false
	}
	return d.Jobs.Before(record.Job.FinishedAt().Add(jobs.RetryDelay))
}
