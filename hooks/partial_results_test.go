package hooks_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/render"
	"druid-hooks.dev/druid-hooks/internal/rehearsal"
	"druid-hooks.dev/druid-hooks/internal/task"
	"druid-hooks.dev/druid-hooks/test/fixture"
)

const oneHistorical = "groups: {hot: null, cold: {replicas: 1}}"

// objecting is an agent that gives one answer to the questions about a group, and agrees to the rest.
func objecting(group string, obstacle api.Obstacle) func(*api.Asks) *api.Report {
	return func(asks *api.Asks) *api.Report {
		report := rehearsal.Agree(asks)
		for i, q := range asks.Questions {
			if q.Group == group {
				report.Answers[i] = api.Answer{ID: q.ID, Obstacle: obstacle}
			}
		}
		return report
	}
}

// reporting is an agent that agrees, and changes its report.
func reporting(change func(*api.Report)) func(*api.Asks) *api.Report {
	return func(asks *api.Asks) *api.Report {
		report := rehearsal.Agree(asks)
		change(report)
		return report
	}
}

func asksOf(t *testing.T, a fixture.Answer) (asks api.Asks) {
	text := fixture.ChildrenOf[corev1.ConfigMap](a, "ConfigMap")["wiki-asks"].Data[api.AsksKey]
	require.NoError(t, json.Unmarshal([]byte(text), &asks))
	return asks
}

// story lists what happened to pods, in order.
func story(f *fixture.Cluster) (events []string) {
	for _, event := range f.Events {
		if event.Scaled != nil {
			events = append(events, fmt.Sprint(event.Group, " to ", event.Scaled.To))
		} else if event.Restarted != "" {
			events = append(events, event.Restarted)
		}
	}
	return events
}

var (
	unserved = api.Obstacle{WaitingFor: "3 segments of edits", Remaining: 3, OnlyCopies: true}
	noRoom   = api.Obstacle{WaitingFor: "the tier has no room for edits", OnlyCopies: true, Impossible: true}
)

func TestBrokersStartOnceEverySegmentIsServed(t *testing.T) {
	for name, arrange := range map[string]func(*testing.T) *fixture.Cluster{
		"at creation": func(t *testing.T) *fixture.Cluster { return fixture.Fresh(t, "") },
		"after a stop": func(t *testing.T) *fixture.Cluster {
			f := fixture.Running(t, "")
			f.Edit("stopped: true")
			f.Converge()
			f.Edit("stopped: false")
			return f
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := arrange(t)
			f.Agent = objecting("broker", unserved)
			a := f.Converge()
			assert.Zero(t, a.Replicas("broker"))
			assert.Equal(t, []string{"SegmentsNotServed"}, a.Gates("broker"))
			assert.Equal(t, "9/11", a.Status.Pods)
			a.RequireCondition(api.Ready, "False", "WaitingForSegments", "3 segments of edits")

			f.Wait(api.DefaultProgressDeadline)
			f.Sync().RequireCondition(api.Stalled, "True", "DeadlineExceeded", "partialResults")

			f.Agent = rehearsal.Agree
			assert.EqualValues(t, 2, f.Converge().Replicas("broker"))
		})
	}
}

func TestAStartWithoutTheAgent(t *testing.T) {
	assert.EqualValues(t, 2, fixture.Fresh(t, "rollout: {partialResults: Allow}").Sync().Replicas("broker"))

	f := fixture.Fresh(t, "agent: {disabled: true}")
	assert.Zero(t, f.Step().Replicas("broker"), "it goes by the Historicals' readiness")
	a := f.Converge()
	assert.EqualValues(t, 2, a.Replicas("broker"))
	assert.NotContains(t, fixture.ChildrenOf[appsv1.Deployment](a, "Deployment"), "wiki-agent")
	a.RequireCondition(api.DruidHealthy, "Unknown", "AgentDisabled", "not checked")
}

func TestRunningBrokersAreNotStoppedForACrash(t *testing.T) {
	f := fixture.Running(t, oneHistorical)
	f.SetReady("cold", 0)
	f.Step()
	f.Wait(time.Hour)
	f.Edit("groups: {cold: {properties: {a: b}}}")
	assert.EqualValues(t, 2, f.Step().Replicas("broker"))
	assert.EqualValues(t, 2, f.Step().Replicas("broker"))
}

func TestAHistoricalRestartsOnlyOnTheAnswerToItsOwnQuestion(t *testing.T) {
	f := fixture.Running(t, "")
	f.Edit("groups: {cold: {properties: {a: b}}}")
	var first *api.Report
	f.Agent = func(asks *api.Asks) *api.Report {
		if first == nil || len(first.Answers) == 0 {
			first = rehearsal.Agree(asks)
		}
		return first
	}
	a := f.Converge()
	assert.Equal(t, []string{"wiki-cold-2"}, f.Restarted())
	assert.Equal(t, []string{"wiki-cold-1"}, asksOf(t, a).Questions[0].Pods)
	assert.Equal(t, []string{"OnlyCopies"}, a.Gates("cold"))
}

func TestSilenceIsNotConsent(t *testing.T) {
	report := func(text string) func(*fixture.Cluster) {
		return func(f *fixture.Cluster) {
			f.PatchChild(rehearsal.ConfigMaps, "wiki-report", "data: {report.json: '"+text+"'}")
		}
	}
	for says, silence := range map[string]func(*fixture.Cluster){
		"the agent is not ready": func(f *fixture.Cluster) {
			f.PatchChild(rehearsal.Deployments, "wiki-agent", "status: {availableReplicas: 0}")
		},
		"has not reported":     report(""),
		"cannot be read":       report(`{"protocol": 2}`),
		"takes more than":      report(strings.Repeat("x", api.MostReportBytes+1)),
		"does not answer: EOF": report(`{"protocol": 1, "health": {"error": "the Coordinator does not answer: EOF"}}`),
	} {
		t.Run(says, func(t *testing.T) {
			f := fixture.Running(t, "")
			f.Edit("groups: {cold: {properties: {a: b}}}")
			f.Agent = objecting("cold", unserved)
			f.Converge()
			f.Agent = rehearsal.Agree
			f.Run()
			require.EqualValues(t, 2, f.Sync().Partition("cold"), "the report holds a yes")

			silence(f)
			a := f.Sync()
			assert.EqualValues(t, 3, a.Partition("cold"))
			a.RequireCondition(api.Ready, "False", "WaitingForSegments", "wiki-cold-2", says)
		})
	}
}

func TestOnlyCopiesWithNoRoomWaitWhileOtherGroupsGoOn(t *testing.T) {
	for edit, restarted := range map[string]int{"restartedAt: now": 7, "version: 34.0.0": 0} {
		t.Run(edit, func(t *testing.T) {
			f := fixture.Running(t, "")
			f.Agent = objecting("cold", noRoom)
			f.Edit(edit)
			f.Converge().RequireCondition(api.Stalled, "True", "OnlyCopies", "wiki-cold-2", "edits", "StopQueries", "Allow")
			assert.Len(t, f.Restarted(), restarted)
			assert.NotContains(t, f.Restarted(), "wiki-cold-2")
		})
	}
}

func TestAnEditReachesACoordinatorThatTheAgentCannot(t *testing.T) {
	f := fixture.Running(t, "")
	f.Agent = func(*api.Asks) *api.Report {
		return &api.Report{Health: api.Health{Error: "no Coordinator is the leader"}}
	}
	f.Edit("properties: {a: b}")
	for range 5 {
		f.Converge()
		f.Wait(time.Minute)
	}
	assert.Contains(t, f.Restarted(), "wiki-coordinator-0")
	assert.False(t, slices.ContainsFunc(f.Restarted(), func(pod string) bool { return strings.Contains(pod, "cold") }))
}

func TestWhenTheBrokersAreStopped(t *testing.T) {
	const restart, stop = "groups: {cold: {restartedAt: now}}", "rollout: {partialResults: StopQueries}"
	all := []string{"wiki-cold-2", "wiki-cold-1", "wiki-cold-0"}
	without := func(pods ...string) []string {
		return slices.Concat([]string{"broker to 0"}, pods, []string{"broker to 2"})
	}
	for name, test := range map[string]struct {
		spec       string
		onlyCopies bool
		want       []string
	}{
		"the one Historical":               {spec: oneHistorical, want: without("wiki-cold-0")},
		"whatever their floor":             {spec: oneHistorical + ", minReplicas: {broker: 2}", want: without("wiki-cold-0")},
		"with no agent":                    {spec: oneHistorical + ", agent: {disabled: true}", want: without("wiki-cold-0")},
		"not under Allow":                  {spec: oneHistorical + ", rollout: {partialResults: Allow}", want: all[2:]},
		"StopQueries with only copies":     {spec: stop, onlyCopies: true, want: without(all...)},
		"not StopQueries with more copies": {spec: stop, want: all},
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture.Running(t, test.spec)
			if test.onlyCopies {
				f.Agent = objecting("cold", unserved)
			}
			f.Edit(restart)
			f.Converge().RequireCondition(api.Ready, "True", "AllPodsReady")
			assert.Equal(t, test.want, story(f))
		})
	}
}

func TestStoppedBrokersTakeANewVersionInTheirTurn(t *testing.T) {
	f := fixture.Running(t, oneHistorical)
	f.Edit("version: 34.0.0")
	f.Converge()
	assert.Equal(t, []string{
		"broker to 0", "wiki-cold-0", "broker to 2", "wiki-middlemanager-0", "wiki-broker-1", "wiki-broker-0", "wiki-router-0",
		"wiki-coordinator-0",
	}, story(f))
}

func TestADeletedHistoricalWithOnlyCopies(t *testing.T) {
	leaving := func(f *fixture.Cluster) {
		pod := api.LeavingPod{Pod: "wiki-cold-0", KilledAt: metav1.NewTime(f.Now.Add(10 * time.Minute)), Obstacle: noRoom}
		f.Agent = reporting(func(r *api.Report) { r.Leaving = []api.LeavingPod{pod} })
	}
	t.Run("stops the Brokers at once if it is the only one", func(t *testing.T) {
		f := fixture.Running(t, oneHistorical)
		leaving(f)
		assert.Zero(t, f.Converge().Replicas("broker"))
	})
	t.Run("is not the only one while another stays after a scale-in", func(t *testing.T) {
		f := fixture.Running(t, oneHistorical)
		pod := api.LeavingPod{Pod: "wiki-cold-1", KilledAt: metav1.NewTime(f.Now.Add(10 * time.Minute)), Obstacle: noRoom}
		f.Agent = reporting(func(r *api.Report) { r.Leaving = []api.LeavingPod{pod} })
		f.Run()
		f.PatchSet("cold", "status: {replicas: 2}")
		a := f.Step()
		assert.EqualValues(t, 2, a.Replicas("broker"))
		a.RequireCondition(api.Stalled, "True", "OnlyCopies", "wiki-cold-1")
	})
	t.Run("otherwise waits until it is about to be killed", func(t *testing.T) {
		f := fixture.Running(t, "")
		leaving(f)
		a := f.Converge()
		assert.EqualValues(t, 2, a.Replicas("broker"))
		a.RequireCondition(api.Stalled, "True", "OnlyCopies", "wiki-cold-0")

		f.Wait(time.Duration(a.ResyncAfterSeconds) * time.Second)
		assert.Zero(t, f.Converge().Replicas("broker"))
	})
}

func TestAWorkerWaitsForItsTasks(t *testing.T) {
	for spec, restarts := range map[string]int{"": 0, "drainTimeout: 1h": 1} {
		t.Run(spec, func(t *testing.T) {
			f := fixture.Running(t, spec)
			f.Agent = objecting("middlemanager", api.Obstacle{WaitingFor: "the task index_parallel_edits", Remaining: 1})
			f.Edit("groups: {middlemanager: {restartedAt: now}}")
			a := f.Converge()
			a.RequireCondition(api.Ready, "False", "WaitingForTasks", "wiki-middlemanager-0", "index_parallel_edits")
			assert.Equal(t, []string{"TasksRunning"}, a.Gates("middlemanager"))

			f.Wait(2 * time.Hour)
			a = f.Converge()
			assert.Len(t, f.Restarted(), restarts)
			if restarts == 0 {
				a.RequireCondition(api.Stalled, "True", "DeadlineExceeded", "drainTimeout")
			}
		})
	}
}

func TestBatches(t *testing.T) {
	const groups = "groups: {cold: {replicas: 5}, hot: {replicas: 4}, broker: {replicas: 4}}"
	spares := func(pods int32) func(*api.Asks) *api.Report {
		return reporting(func(r *api.Report) {
			for i := range r.Answers {
				r.Answers[i].Pods = pods
			}
		})
	}
	for name, test := range map[string]struct {
		spec  string
		spare int32
		want  map[string][]int32
	}{
		"one pod by default": {"", 9, map[string][]int32{"hot": {4, 3, 2, 1, 0}}},
		"a change goes to one pod of a role first": {"rollout: {maxUnavailable: 100%}", 9,
			map[string][]int32{"cold": {5, 4, 0}, "hot": {4, 0}, "broker": {4, 3, 0}}},
		"no more than Druid can spare": {"rollout: {maxUnavailable: 4}", 2, map[string][]int32{"cold": {5, 4, 2, 0}}},
		"no more than the spec allows": {"rollout: {maxUnavailable: 50%}", 9, map[string][]int32{"hot": {4, 2, 0}}},
		"no more than the floor allows": {"rollout: {maxUnavailable: 4}, minReplicas: {broker: 3}", 9,
			map[string][]int32{"broker": {4, 3, 2, 1, 0}}},
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture.Running(t, groups+", "+test.spec)
			f.Agent = spares(test.spare)
			f.Edit("restartedAt: now")
			partitions := map[string][]int32{}
			for len(f.Restarted()) < 16 {
				a := f.Step()
				f.Run()
				for group := range test.want {
					if partition := a.Partition(group); partition > 0 || partitions[group] != nil {
						partitions[group] = slices.Compact(append(partitions[group], partition))
					}
				}
			}
			assert.Equal(t, test.want, partitions)
		})
	}
}

func TestAJobDeletesTheOldPodsOfABatch(t *testing.T) {
	for name, test := range map[string]struct {
		status string
		job    bool
	}{
		"both are old":                         {"updatedReplicas: 1, currentReplicas: 2", true},
		"Kubernetes has replaced the first":    {"updatedReplicas: 2, currentReplicas: 1, readyReplicas: 2, availableReplicas: 2", true},
		"Kubernetes is about to take the last": {"updatedReplicas: 2, currentReplicas: 1", false},
		"the last is stopping":                 {"updatedReplicas: 2, currentReplicas: 0, readyReplicas: 2, availableReplicas: 2", false},
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture.Running(t, "rollout: {maxUnavailable: 2}")
			f.Edit("groups: {cold: {restartedAt: now}}")
			f.UntilRestarted(3)
			f.PatchSet("cold", "status: {"+test.status+"}")
			if !test.job {
				f.Step()
				assert.False(t, f.Step().Has("Job"))
				return
			}
			restart := f.UntilJob().Plan().Restart
			assert.Equal(t, []int32{0, 3}, []int32{restart.Partition, restart.Replicas})
		})
	}
}

func TestTheAgentDrainsAndNoJobWritesBesideIt(t *testing.T) {
	f := fixture.Running(t, "")
	f.Agent = func(asks *api.Asks) *api.Report {
		report := objecting("cold", unserved)(asks)
		for _, q := range asks.Questions {
			report.Decommissioning = q.Pods
		}
		return report
	}
	f.Edit("groups: {cold: {replicas: 2}}")
	a := f.Converge()
	assert.EqualValues(t, 3, a.Replicas("cold"))
	a.RequireCondition(api.Ready, "False", "Decommissioning", "wiki-cold-2", "3 segments of edits")
	assert.Empty(t, f.Tasks(task.KindDecommission))

	f.Edit("agent: {disabled: true}")
	a = f.Step()
	assert.Contains(t, fixture.ChildrenOf[appsv1.Deployment](a, "Deployment"), "wiki-agent", "it has yet to take its entry out")
	assert.Empty(t, asksOf(t, a).Questions)
	assert.False(t, a.Has("Job"))

	assert.EqualValues(t, 2, f.Converge().Replicas("cold"))
	assert.Len(t, f.Tasks(task.KindDecommission), 2, "a drain and a release")
}

func TestAJobClearsTheListAfterADisabledAgent(t *testing.T) {
	f := fixture.Running(t, "")
	f.Edit("agent: {disabled: true}")
	a := f.Converge()
	assert.Len(t, f.Tasks(task.KindDecommission), 1)
	assert.False(t, a.Has("Job"))
	assert.NotContains(t, fixture.ChildrenOf[corev1.ConfigMap](a, "ConfigMap"), "wiki-report")
}

func TestTheAgentOnlyReadsWhileAJobFinishesItsDrain(t *testing.T) {
	f := fixture.Running(t, "agent: {disabled: true}")
	f.Edit("groups: {cold: {replicas: 2}}")
	f.UntilJob()
	f.Edit("agent: null")
	asks := asksOf(t, f.Step())
	assert.True(t, asks.ReadOnly)
	assert.Empty(t, asks.Questions)
	assert.False(t, asksOf(t, f.Converge()).ReadOnly)
}

func TestTheReportIsNeverPartOfAnAnswer(t *testing.T) {
	for name, arrange := range map[string]func(*fixture.Cluster){
		"at rest": func(*fixture.Cluster) {},
		"paused":  func(f *fixture.Cluster) { f.Edit("paused: true") },
		"deleted": (*fixture.Cluster).Delete,
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture.Running(t, "")
			f.PatchChild(rehearsal.ConfigMaps, "wiki-report",
				"metadata: {annotations: {metacontroller.k8s.io/last-applied-configuration: null}}")
			arrange(f)
			assert.Nil(t, fixture.ChildrenOf[corev1.ConfigMap](f.Sync(), "ConfigMap")["wiki-report"].Data)
		})
	}
}

func TestDruidHealthy(t *testing.T) {
	for want, test := range map[string]struct {
		change func(*api.Report)
		says   string
	}{
		"True Healthy":           {func(*api.Report) {}, "served"},
		"True UnderReplicated":   {func(r *api.Report) { r.Health.UnderReplicatedSegments = 7 }, "7 copies"},
		"False NoLeader":         {func(r *api.Report) { r.Health.OverlordLeader = "" }, "Overlord"},
		"False NoAnswer":         {func(r *api.Report) { r.Health = api.Health{Error: "refused"} }, "refused"},
		"False ServersNotJoined": {func(r *api.Report) { r.Health.NotJoined = []string{"wiki-hot-1"} }, "wiki-hot-1"},
		"False SegmentsUnavailable": {func(r *api.Report) {
			r.Health.UnavailableSegments, r.Health.UnavailableDatasources = 4, []string{"edits"}
		}, "edits"},
		"False CrashLoop": {func(r *api.Report) { r.Crashes = []api.Crash{{Pod: "wiki-hot-1", Cause: "no such class"}} }, "no such class"},
	} {
		t.Run(want, func(t *testing.T) {
			f := fixture.Running(t, "")
			f.Agent = reporting(test.change)
			a := f.Converge()
			status, reason, _ := strings.Cut(want, " ")
			a.RequireCondition(api.DruidHealthy, metav1.ConditionStatus(status), reason, test.says)
			a.RequireCondition(api.Ready, "True", "AllPodsReady")
		})
	}
}

func TestHistoricalsBudgets(t *testing.T) {
	const lone = "groups: {lone: {role: historical, tier: lone}}, rules: {default: [{type: loadForever, tieredReplicants: "
	for name, test := range map[string]struct {
		spec string
		want map[string]string
	}{
		"one covers all":             {"", map[string]string{"wiki-cold": "1 [cold hot]"}},
		"each its own under Allow":   {"rollout: {partialResults: Allow}", map[string]string{"wiki-cold": "1 []", "wiki-hot": "1 []"}},
		"the one Historical may go":  {oneHistorical, map[string]string{"wiki-cold": "1 []"}},
		"immovable copies stay":      {lone + "{lone: 1}}]}", map[string]string{"wiki-cold": "1 [cold hot]", "wiki-lone": "0 []"}},
		"not with a copy in another": {lone + "{lone: 1, _default_tier: 1}}]}", map[string]string{"wiki-cold": "1 [cold hot lone]"}},
	} {
		t.Run(name, func(t *testing.T) {
			got := map[string]string{}
			for name, budget := range fixture.ChildrenOf[policyv1.PodDisruptionBudget](fixture.Running(t, test.spec).Sync(),
				"PodDisruptionBudget") {
				var groups []string
				for _, expression := range budget.Spec.Selector.MatchExpressions {
					groups = expression.Values
				}
				if budget.Labels[api.ComponentLabel] == string(api.Historical) {
					got[name] = fmt.Sprint(budget.Spec.MaxUnavailable, " ", groups)
				}
			}
			assert.Equal(t, test.want, got)
		})
	}
}

func TestABatchLeavesATierItsFloor(t *testing.T) {
	const spec = "rollout: {maxUnavailable: 100%, partialResults: Allow}, groups: {cold: {replicas: 6, tier: cold}}"
	for floor, partition := range map[string]int32{"": 0, ", minReplicas: {historical/cold: 4}": 3} {
		f := fixture.Running(t, spec+floor)
		f.Edit(fixture.EditCold)
		var partitions []int32
		for range 20 {
			partitions = append(partitions, f.Step().Partition("cold"))
			f.Run()
		}
		partitions = slices.Compact(partitions)
		assert.Equal(t, partition, partitions[slices.Index(partitions, 5)+1], partitions)
	}
}

func TestANewImageOfOursReachesOnlyAStoppedGroup(t *testing.T) {
	f := fixture.Running(t, "")
	f.Hooks.Image = "druid-hooks:next"
	assert.Equal(t, "druid-hooks:test", render.OwnImage(&f.Converge().Set("cold").Spec.Template.Spec))
	f.Edit("stopped: true")
	assert.Equal(t, "druid-hooks:next", render.OwnImage(&f.Converge().Set("cold").Spec.Template.Spec))
}

// Kubernetes evicts no pod that two budgets cover, and any pod that none does.
func TestTheSharedBudgetStaysUntilARemovedGroupHasGone(t *testing.T) {
	budgets := func(a fixture.Answer) map[string]*policyv1.PodDisruptionBudget {
		return fixture.ChildrenOf[policyv1.PodDisruptionBudget](a, "PodDisruptionBudget")
	}
	for removed, stays := range map[string]string{"cold": "hot", "hot": "cold"} {
		t.Run(removed, func(t *testing.T) {
			f := fixture.Running(t, "")
			shared := budgets(f.Sync())["wiki-cold"].Spec
			f.Edit("groups: {" + removed + ": null}")

			draining := budgets(f.Step())
			assert.Equal(t, shared, draining["wiki-cold"].Spec)
			assert.NotContains(t, draining, "wiki-hot")

			after := budgets(f.Converge())
			assert.NotContains(t, after, "wiki-"+removed)
			assert.Equal(t, stays, after["wiki-"+stays].Spec.Selector.MatchLabels[api.GroupLabel])
		})
	}
}
