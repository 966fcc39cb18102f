// Package draft is an answer while the policies work on it. Each policy adjusts its own few
// fields of the StatefulSets, asks for the tasks that it needs, and reports what it found.
package draft

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/jobs"
	"druid-hooks.dev/druid-hooks/hooks/observe"
	"druid-hooks.dev/druid-hooks/hooks/render"
)

// Draft is one answer in the making.
type Draft struct {
	api.Identity
	Parent *api.DruidCluster
	World  *observe.World
	Jobs   *jobs.Board
	Now    time.Time
	// Cluster is nil during teardown, and whole only if there are no Faults.
	Cluster *api.Cluster
	Faults  api.Faults

	// Groups are those of the spec and those still running without one, by name.
	Groups []*Group
	// Others are the wanted children besides StatefulSets and tasks, by kind and name.
	Others map[[2]string]render.Object
	// QuorumLost holds back whatever would take a ready Druid pod down.
	QuorumLost bool
	// Forced says that Metacontroller applies answers without checking for conflicts, so no child may change.
	Forced bool

	Findings      []Finding
	Warnings      []string
	VolumePatches []api.VolumePatch
	UnusedClaims  []string
}

// New starts a draft with nothing wanted.
func New(parent *api.DruidCluster, world *observe.World, image string, now time.Time) *Draft {
	return &Draft{
		Identity: api.IdentityOf(parent), Parent: parent, World: world, Now: now,
		Jobs: jobs.NewBoard(parent, world, image, now), Others: map[[2]string]render.Object{},
	}
}

// Severity says what a finding means for the cluster as a whole.
type Severity int

const (
	// Fine leaves its condition in the good state, with something to say.
	Fine Severity = iota
	// NotApplicable makes its condition Unknown.
	NotApplicable
	// Notice puts its condition in the bad state, while the cluster may still be Ready.
	Notice
	// Working means that the cluster is on its way to the spec.
	Working
	// Stuck means that it will not get there unless something changes.
	Stuck
)

// Finding is something that a policy has to say in a condition.
type Finding struct {
	Condition string
	Severity  Severity
	Reason    string
	Message   string
}

// Report adds a finding.
func (d *Draft) Report(condition string, severity Severity, reason, format string, args ...any) {
	d.Findings = append(d.Findings, Finding{condition, severity, reason, fmt.Sprintf(format, args...)})
}

// Warn adds to status.warnings.
func (d *Draft) Warn(format string, args ...any) {
	d.Warnings = append(d.Warnings, fmt.Sprintf(format, args...))
}

// Key identifies an object among the children.
func Key(object render.Object) [2]string {
	return [2]string{object.GetObjectKind().GroupVersionKind().Kind, object.GetName()}
}

// Add wants a child.
func (d *Draft) Add(objects ...render.Object) {
	for _, object := range objects {
		d.Others[Key(object)] = object
	}
}

// Load takes in what the spec asks for, or nothing if rendered is nil, beside what is running.
func (d *Draft) Load(rendered *render.Cluster) {
	groups := map[string]*Group{}
	for _, live := range d.World.Ours() {
		groups[live.Name] = &Group{Name: live.Group(), Role: live.Role(), Live: live}
	}
	if rendered != nil {
		d.Add(rendered.Shared...)
		d.Warnings = slices.Concat(d.Warnings, d.Cluster.Warnings, rendered.Warnings)
		for _, r := range rendered.Groups {
			d.Add(r.Others...)
			groups[r.Spec.StatefulSet] = &Group{Name: r.Spec.Name, Role: r.Spec.Role, Rendered: r, Live: d.World.Live(r.Spec.StatefulSet)}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		groups[name].begin()
		d.Groups = append(d.Groups, groups[name])
	}
	slices.SortStableFunc(d.Groups, func(a, b *Group) int { return cmp.Compare(a.Name, b.Name) })
}

// WithRole lists a role's groups, by name.
func (d *Draft) WithRole(role api.Role) []*Group {
	return slices.DeleteFunc(slices.Clone(d.Groups), func(g *Group) bool { return g.Role != role })
}

// AsksAgain says that the caller is Metacontroller, known by its finalizer, so a child can wait for the next sync.
func (d *Draft) AsksAgain() bool {
	return slices.ContainsFunc(d.Parent.Finalizers, func(name string) bool { return strings.HasPrefix(name, "metacontroller.io/") })
}

// Deadline is how long a step may take before it is reported as stalled.
func (d *Draft) Deadline() time.Duration {
	if d.Cluster == nil {
		return api.DefaultProgressDeadline
	}
	return d.Cluster.ProgressDeadline
}

// Previous is a group's entry in the last status, if that was written for the present spec.
// Only deadlines depend on it, so a lost status delays a message and changes nothing else.
func (d *Draft) Previous(g *Group) api.GroupStatus {
	status := &d.Parent.Status
	if i := slices.IndexFunc(status.Groups, func(s api.GroupStatus) bool { return s.Name == g.Name }); i >= 0 && status.ObservedGeneration == d.Parent.Generation {
		return status.Groups[i]
	}
	return api.GroupStatus{}
}

// Undo takes back every change to the groups, and keeps what they would have done as findings.
func (d *Draft) Undo() {
	for _, g := range d.Groups {
		if g.Step.Text != "" {
			d.Report(api.Reconciling, Working, g.Step.Reason, "%s is next: %s", g.Name, g.Step.Text)
		}
		g.Step, g.GrowingSince = Step{}, time.Time{}
		if g.Live != nil {
			g.Next = g.Live.Held()
		} else {
			g.SetReplicas(0)
		}
	}
}
