package policy

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/internal/task"
)

// LoadRules sends spec.rules to the Coordinator when they or the database change, and never otherwise.
// The completed Job stays, as the record of what was sent.
func LoadRules(v *View) (d Decision) {
	rules, records := v.Parent.Spec.Rules, v.Tasks.Of(task.KindRules)
	if v.Scopes.KeepAny(api.LoadRules) {
		d.Remember(records...)
		return d
	}
	if rules == nil {
		return d
	}
	plan := task.Rules{Coordinator: v.coordinator(), Rules: *rules, Cleared: droppedDatasources(records, rules), Store: v.rulesStore()}
	record := v.coveringRules(records, plan)
	hasCoordinator := slices.ContainsFunc(v.WithRole(api.Coordinator), func(g *Group) bool { return g.Ready() > 0 })
	switch {
	case record.Succeeded() || (record != nil && hasCoordinator):
		d.Continue(record)
	case hasCoordinator:
		record = d.Run(v, task.Task{Plan: task.Plan{Rules: &plan}})
	default:
		record = nil
	}
	if record == nil {
		d.Remember(records...)
	}
	if record.Succeeded() || v.Stopping() {
		return d
	}
	step := Progress{
		Step: "rules", Condition: api.Reconciling, Reason: "SendingRules", FailedReason: "RulesNotSent",
		Message: "sending spec.rules: " + v.taskState(record), Advice: "the Coordinator must be ready and take our credentials",
	}
	if !hasCoordinator {
		step.Message = "spec.rules are sent once a Coordinator is ready"
	} else if record.Failed() || refusedCredentials(record) != "" {
		step.Message, step.Failure = "cannot send spec.rules", record.Trouble()
	}
	d.Track(step)
	return d
}

// sentRules are the last that reached Druid, or nil.
func (v *View) sentRules() *api.Rules {
	var last *task.Record
	for _, record := range v.Tasks.Of(task.KindRules) {
		if record.Succeeded() && (last == nil || record.Job.FinishedAt().After(last.Job.FinishedAt())) {
			last = record
		}
	}
	if last == nil {
		return nil
	}
	return &last.Plan.Rules.Rules
}

// droppedDatasources lists those that may have a chain of ours, and have none in the spec.
func droppedDatasources(records task.Records, rules *api.Rules) []string {
	var names []string
	for _, record := range records {
		names = slices.AppendSeq(names, maps.Keys(record.Plan.Rules.Rules.Datasources))
		if !record.Succeeded() {
			names = append(names, record.Plan.Rules.Cleared...)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		_, kept := rules.Datasources[name]
		return kept
	})
}

// coveringRules finds a task that has done, or will do, all that the plan would.
func (v *View) coveringRules(records task.Records, plan task.Rules) *task.Record {
	for _, record := range records {
		old := record.Plan.Rules
		uncovered := slices.ContainsFunc(plan.Cleared, func(name string) bool { return !slices.Contains(old.Cleared, name) })
		reaches := record.Succeeded() || old.Coordinator.Equal(plan.Coordinator)
		if equality.Semantic.DeepEqual(old.Rules, plan.Rules) && !uncovered && reaches && v.inThisStore(record) {
			return record
		}
	}
	return nil
}
