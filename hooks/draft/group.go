package draft

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/observe"
	"druid-hooks.dev/druid-hooks/hooks/render"
)

// Group is one StatefulSet: as the spec has it, as it is, and as it will be returned.
type Group struct {
	Name string
	Role api.Role
	// Rendered is nil if the spec no longer has the group, and Live if it does not exist yet.
	Rendered *render.Group
	Live     *observe.StatefulSet
	// Next starts as what would change nothing, or for a new group as rendered.
	Next *appsv1.StatefulSet
	// Omitted leaves Next out of the answer, which deletes a live StatefulSet.
	Omitted bool
	// Wanted is the count that the group is heading for, whatever holds it back for now.
	Wanted int32
	// Retemplated says that Next has a new pod template.
	Retemplated bool

	Step         Step
	GrowingSince time.Time
}

// Step is what a group is doing or waiting for.
type Step struct {
	Reason string
	Text   string
	Since  time.Time
	// Overdue says that it has outlasted its deadline, and Advice what to do about that.
	Overdue bool
	Advice  string
}

func (g *Group) begin() {
	if g.Rendered == nil {
		g.Next = g.Live.Held()
		return
	}
	next := *g.Rendered.StatefulSet
	g.Next = &next
	next.Annotations = maps.Clone(next.Annotations)
	if g.Live == nil {
		return
	}
	next.Annotations = map[string]string{api.NameMark: api.Checksum(next.Name)}
	for key, value := range g.Live.Annotations {
		if strings.HasPrefix(key, api.MarkPrefix) {
			next.Annotations[key] = value
		}
	}
	next.Spec.Replicas = new(g.Live.Replicas())
	next.Spec.Template = g.Live.Spec.Template
	next.Spec.UpdateStrategy = g.Live.Spec.UpdateStrategy
	next.Spec.VolumeClaimTemplates = g.Live.Spec.VolumeClaimTemplates
}

// Replicas is the count in the answer.
func (g *Group) Replicas() int32 { return *g.Next.Spec.Replicas }

// SetReplicas sets the count in the answer.
func (g *Group) SetReplicas(count int32) { g.Next.Spec.Replicas = &count }

// Ready is the number of pods that are ready now.
func (g *Group) Ready() int32 {
	if g.Live == nil {
		return 0
	}
	return g.Live.Status.ReadyReplicas
}

// Mark reads a mark in the answer.
func (g *Group) Mark(name string) string { return g.Next.Annotations[name] }

// SetMark sets a mark in the answer. An empty value removes it.
func (g *Group) SetMark(name, value string) {
	if value == "" {
		delete(g.Next.Annotations, name)
	} else {
		g.Next.Annotations[name] = value
	}
}

// SetCount sets a mark that holds a number of pods.
func (g *Group) SetCount(name string, count int32) { g.SetMark(name, strconv.Itoa(int(count))) }

// Outdated says whether the spec asks for another pod template than the live one.
func (g *Group) Outdated() bool {
	if g.Rendered == nil || g.Live == nil {
		return false
	}
	rendered := g.Rendered.StatefulSet
	for _, name := range api.RestartAnnotations() {
		if value := rendered.Spec.Template.Annotations[name]; value != "" && value != g.Live.Spec.Template.Annotations[name] {
			return true
		}
	}
	return rendered.Annotations[api.TemplateMark] != g.Live.Annotations[api.TemplateMark]
}

// Rolling says whether a rollout has begun in the group and not ended.
func (g *Group) Rolling() bool { return g.Rendered != nil && g.Mark(api.RolloutMark) != "" }

// UpToDate says whether every pod is ready, and as the spec has it.
func (g *Group) UpToDate() bool {
	return g.Live != nil && g.Live.Settled() && !g.Outdated() && !g.Rolling()
}

// Wait says that a group waits for something else, which has its own deadline.
// The first step set for a group stands.
func (d *Draft) Wait(g *Group, reason, format string, args ...any) {
	if g.Step.Text != "" {
		return
	}
	g.Step = Step{Reason: reason, Text: fmt.Sprintf(format, args...), Since: d.Now}
	if previous := d.Previous(g); previous.Step == g.Step.Text && previous.Since != nil {
		g.Step.Since = previous.Since.Time
	}
}

// Work says what a group is doing. Its text must change when it makes progress, which restarts the deadline.
func (d *Draft) Work(g *Group, reason, format string, args ...any) {
	if g.Step.Text != "" {
		return
	}
	d.Wait(g, reason, format, args...)
	deadline := d.Deadline()
	if grace := g.Next.Spec.Template.Spec.TerminationGracePeriodSeconds; g.Role.IsWorker() && grace != nil && g.stopping() {
		deadline += time.Duration(*grace) * time.Second
	}
	g.Step.Overdue = !d.Jobs.Before(g.Step.Since.Add(deadline))
	g.Step.Advice = fmt.Sprintf("see the DruidCluster's events and `kubectl describe statefulset,pods -l %s=%s,%s=%s`", api.InstanceLabel, d.Name, api.GroupLabel, g.Name)
}

// stopping says whether a pod is terminating: such a pod counts under neither revision.
func (g *Group) stopping() bool {
	if g.Live == nil {
		return false
	}
	status := g.Live.Status
	return status.Replicas > g.Live.Replicas() || status.CurrentReplicas+status.UpdatedReplicas < status.Replicas
}
