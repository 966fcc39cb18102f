package jobs

import (
	"encoding/json"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"druid-hooks.dev/druid-hooks/hooks/observe"
)

// taskAnnotation holds a Task on both its Role and its Job. The Role is observed before the Job
// is made, so the hook knows of the task however late it hears of the Job.
const taskAnnotation = "druid-hooks.dev/task"

// Task is a plan, and what the hook must remember while it runs.
type Task struct {
	// Lane names the tasks that must not run at the same time.
	Lane string `json:"lane"`
	Plan Plan   `json:"plan"`
	// Successor is the StatefulSet to make once a Grow has deleted the old one.
	Successor *appsv1.StatefulSet `json:"successor,omitempty"`
}

// Record is what is observed of a task. Role or Job may be nil, but not both.
type Record struct {
	Task
	Name string
	Role *observe.Object
	Job  *observe.Job
	Note Note
}

func readRecords(world *observe.World) []*Record {
	var records []*Record
	for _, child := range world.Children {
		text := child.Annotations[taskAnnotation]
		if text == "" || !child.Named() || (child.Kind == "Role" && world.Jobs[child.Name] != nil) {
			continue
		}
		record := &Record{Name: child.Name, Role: world.Child("Role", child.Name), Job: world.Jobs[child.Name]}
		if json.Unmarshal([]byte(text), &record.Task) != nil || !record.Plan.Whole() {
			continue
		}
		if record.Job != nil && json.Unmarshal([]byte(record.Job.Annotations[NoteAnnotation]), &record.Note) != nil {
			record.Note = Note{}
		}
		records = append(records, record)
	}
	return records
}

// Whole says whether the field that the plan's kind names is set.
func (p *Plan) Whole() bool {
	return map[Kind]bool{
		KindGrow: p.Grow != nil, KindAdopt: p.Adopt != nil, KindDeleteClaims: p.DeleteClaims != nil, KindPods: p.Pods != nil,
		KindDecommission: p.Decommission != nil, KindRules: p.Rules != nil, KindEnsemble: p.Ensemble != nil,
	}[p.Kind]
}

// Succeeded says whether the task is done. A nil Record is a task that is not observed yet.
func (r *Record) Succeeded() bool { return r != nil && r.Job != nil && r.Job.Succeeded() }

// Failed says whether its Job gave up.
func (r *Record) Failed() bool {
	return r != nil && r.Job != nil && !r.Job.Succeeded() && r.Job.Failure() != nil
}

// Running says whether its Job exists and has not finished.
func (r *Record) Running() bool { return r != nil && r.Job != nil && !r.Job.Finished() }

// Created is when the task was first observed to exist.
func (r *Record) Created() time.Time {
	if r.Role != nil {
		return r.Role.CreationTimestamp
	}
	return r.Job.CreationTimestamp
}

// Trouble is why the task is not getting on, or "".
func (r *Record) Trouble() string {
	switch {
	case r == nil || r.Succeeded():
		return ""
	case r.Note.Error != "":
		return r.Note.Error
	case r.Failed():
		return fmt.Sprintf("the Job %s failed (%s) and is run again after a minute", r.Name, r.Job.Failure().Reason)
	}
	return ""
}

// Whereabouts says where to look when a task is slow and has noted nothing.
func (r *Record) Whereabouts() string {
	switch {
	case r == nil || r.Job == nil:
		return "its Job has not started; see the DruidCluster's events"
	case r.Running():
		return "its Job has not finished; see `kubectl describe job " + r.Name + "`"
	}
	return "its Job " + r.Name + " has finished"
}
