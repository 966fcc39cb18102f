package release

import "slices"

// story is a cluster that a release brought to rest and that was then edited.
type story struct {
	name string
	// spec is a file in testdata/specs. With none, the cluster is what the release's `import` makes.
	spec string
	// edit is merged into the spec. If there is none, scale names a StatefulSet that is scaled to 1 from outside.
	edit, scale string
	moments     []moment
	// tasks are parts of the plans that must have succeeded by the end, under either hook.
	tasks []string
	// grownTo is the size that the group cold's disks must reach.
	grownTo string
	// resume is merged into the spec once the takeover is at rest, and resumed is what it must do to pods.
	resume  string
	resumed []string
	// refused is a field that today's hook refuses.
	refused string
}

// moment is a state on the way, in which today's hook takes over.
type moment struct {
	name string
	// when picks the request to record: the first since the edit for which it holds.
	when func(*view) bool
	// owed is all that may still happen to pods, in order.
	owed []string
	// reason is one that the status must give before anything else moves.
	reason string
}

// before is every story's state before its edit. It is a moment of its own where there is no edit.
var before = moment{name: "at-rest", when: (*view).atRest}

func pods(verb string, names ...string) []string {
	for i, name := range names {
		names[i] = verb + " " + name
	}
	return names
}

var (
	afterCold = pods("restart", "middlemanager-0", "broker-1", "broker-0", "coordinator-0")
	fromCold1 = slices.Concat(pods("restart", "cold-1", "cold-0"), afterCold)
	fromCold2 = slices.Concat(pods("restart", "cold-2"), fromCold1)

	midPartition = moment{"mid-partition", func(v *view) bool { return v.rolling("cold", 2, 1, 3) }, fromCold1, "RollingOut"}
	rollout      = []moment{
		{"edit-unseen", (*view).unanswered, fromCold2, "RollingOut"},
		{"template-given", func(v *view) bool { return v.rolling("cold", 3, 0, 3) }, fromCold2, "RollingOut"},
		{"pod-down", func(v *view) bool { return v.rolling("cold", 2, 1, 2) }, fromCold1, "RollingOut"},
		midPartition,
		{"between-groups", func(v *view) bool {
			return v.rolling("cold", 0, 3, 3) && !v.unanswered() && v.set("cold").Generation > 1
		},
			afterCold, "RollingOut"},
	}

	growthRunning = moment{"job-running", func(v *view) bool { return v.running(grow) }, nil, "Growing"}
	setDeleted    = moment{"statefulset-deleted", func(v *view) bool { return v.set("cold").Name == "" }, nil, ""}
)

const (
	grow     = `"kind":"grow"`
	drain    = `"leaving":["wiki-cold-2.`
	release  = `"released":["wiki-cold-2.`
	ensemble = `"kind":"ensemble"`
	rules    = `"kind":"rules"`

	growCold    = `groups: {cold: {volumes: {data: {size: 74Gi}}}}`
	newProperty = `properties: {druid.sql.planner.useApproximateTopN: "false"}`
)

var stories = []story{
	{name: "default", spec: "default.yaml"},
	{name: "production", spec: "production.yaml"},
	{name: "secured", spec: "secured.yaml"},
	{name: "other-stores", spec: "other-stores.yaml"},
	{name: "imported"},

	{name: "new-version", spec: "small.yaml", edit: `version: 34.0.0`, moments: rollout},
	{name: "new-property", spec: "small.yaml", edit: newProperty, moments: []moment{midPartition}},
	{name: "new-pod-template", spec: "small.yaml", edit: `podTemplate: {metadata: {labels: {team: a}}}`,
		moments: []moment{midPartition}},
	{name: "restart", spec: "small.yaml", edit: `restartedAt: once`, moments: []moment{midPartition}},

	{name: "drain", spec: "small.yaml", edit: `groups: {cold: {replicas: 2}}`, tasks: []string{release}, moments: []moment{
		{"rights-only", (*view).rightsOnly, pods("stop", "cold-2"), "Decommissioning"},
		{"job-running", func(v *view) bool { return v.running(drain) }, pods("stop", "cold-2"), "Decommissioning"},
		{"job-done", func(v *view) bool { return v.succeeded(drain) }, pods("stop", "cold-2"), ""},
		{"pod-gone", func(v *view) bool { return v.set("cold").Status.Replicas == 2 }, nil, ""},
		{"release-running", func(v *view) bool { return v.running(release) }, nil, "Releasing"},
	}},

	{name: "growth", spec: "small.yaml", edit: growCold, grownTo: "74Gi", moments: []moment{
		{"rights-only", (*view).rightsOnly, nil, "Growing"},
		growthRunning,
		{"one-claim-patched", func(v *view) bool { return v.claimsOf("74Gi") == 1 }, nil, "Growing"},
		{"claims-patched", func(v *view) bool { return v.claimsOf("74Gi") == 3 }, nil, ""},
		setDeleted,
		{"successor-adopting", func(v *view) bool {
			return v.set("cold").Annotations["druid-hooks.dev/successor"] != "" && v.set("cold").Status.Replicas == 0
		}, nil, ""},
		{"grown", func(v *view) bool { return v.atRest() && len(v.Children.Jobs) == 0 }, nil, ""},
	}},

	{name: "zookeeper", spec: "small.yaml", edit: `zookeeper: {replicas: 3}`, tasks: []string{ensemble}, moments: []moment{
		{"member-joining", func(v *view) bool { return v.claimsOf("2Gi") == 2 }, pods("start", "zookeeper-2"), "Resizing"},
		{"job-running", func(v *view) bool { return v.running(ensemble) }, pods("start", "zookeeper-2"), "Resizing"},
		{"job-done", func(v *view) bool { return v.succeeded(ensemble) }, pods("start", "zookeeper-2"), "Resizing"},
	}},

	{
		name: "stop", spec: "small.yaml", edit: `stopped: true`, resume: `stopped: false`,
		resumed: pods("start", "broker-0", "broker-1", "cold-0", "cold-1", "cold-2", "coordinator-0", "middlemanager-0", "zookeeper-0"),
		moments: []moment{
			{"stopping", func(v *view) bool { return v.replicas("middlemanager") == 0 },
				pods("stop", "cold-2", "cold-1", "cold-0", "coordinator-0", "zookeeper-0"), "Stopping"},
			{"stopped", func(v *view) bool { return v.reports("Ready", "Stopped") }, nil, "Stopped"},
		},
	},
	{
		name: "pause", spec: "small.yaml", edit: `{paused: true, groups: {middlemanager: {jvmOptions: [-XX:+AlwaysPreTouch]}}}`,
		resume: `paused: false`, resumed: pods("restart", "middlemanager-0"),
		moments: []moment{{"paused", func(v *view) bool { return v.reports("Reconciling", "Paused") }, nil, "Paused"}},
	},

	// A LoadBalancer with no authentication, which aff6797 only warned of.
	{name: "exposed", spec: "exposed.yaml", refused: exposure, resume: consent},
	{name: "exposed-rollout", spec: "exposed.yaml", refused: exposure, resume: consent, edit: newProperty,
		moments: []moment{{midPartition.name, midPartition.when, fromCold1, "InvalidSpec"}}},
	{name: "exposed-growth", spec: "exposed.yaml", refused: exposure, resume: consent, edit: growCold, grownTo: "74Gi",
		moments: []moment{growthRunning, setDeleted}},
	{name: "exposed-floor", spec: "exposed.yaml", refused: exposure, resume: consent, scale: "wiki-broker", moments: []moment{
		{"under-floor", func(v *view) bool { return v.replicas("broker") == 1 }, pods("start", "broker-1"), "ScaleDownUndone"},
	}},
}

const (
	exposure = "spec.services.broker"
	consent  = `unsafe: {anonymousExposure: true}`
)
