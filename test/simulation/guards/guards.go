package main

// guard is a condition in the product that keeps a promise.
type guard struct {
	name, file string
	// condition occurs once in the file, and is taken to be whenOff.
	condition string
	whenOff   bool
	// witness is a seed that fails without it, or a whole history where such seeds are rare.
	witness string
}

var guards = []guard{
	{"retention", "hooks/finalize.go", `d.Parent.Spec.VolumeRetention != api.Delete`, false, "42"},
	{"teardown-first", "hooks/finalize.go", `shutdown.TakeDown(d)`, true, "79"},
	{"orphan-deletion", "hooks/finalize.go", `len(d.World.Orphans(d.Identity)) > 0`, false, "create:529 group:1 settle:565 group:1 settle:612 lag:2 delete:625 rounds:454"},
	{"claim-names", "hooks/volumes/retention.go", `mark != api.Checksum(stem)`, false, "create:529 settle:278 neighbour:263 delete:993"},
	{"invalid-spec", "hooks/sync.go", `len(d.Faults) > 0`, false, "14"},
	{"dropped-store", "hooks/guard/guard.go", `usesDerby && metadata != ""`, false, "create:953 settle:369 invalid:106"},
	{"copies", "hooks/observe/object.go", `m.Annotations[api.NameMark] == api.Checksum(m.Name)`, true, "5"},
	{"successor", "hooks/volumes/succession.go", `set == nil && d.World.StatefulSets[name] == nil`, false, "46"},
	{"growth-record", "hooks/volumes/succession.go", `mayHaveDeleted(d, record, set)`, false, "46"},
	{"growth-generation", "internal/task/grow.go", `set.Generation != replace.Generation`, false, "create:90 on-historical:311 settle:12 grow:700 round:359 round:860 kubectl-restart:714"},
	{"old-config", "hooks/leftovers.go", `g.Rendered == nil || mixed`, false, "15"},
	{"stable-times", "hooks/status/conditions.go", `last.Status == v.status`, false, "1"},
	{"failed-job", "internal/task/board.go", `!b.Before(record.Job.FinishedAt().Add(RetryDelay))`, false, "create:878 settle:916 quota:820 grow:386 settle:67 wait:527 round:63"},
	{"autoscaled", "hooks/floor/floor.go", `autoscaled(g) && g.Live != nil`, false, "30"},
	{"floor", "hooks/floor/floor.go", `floor > 0 && standsDown(d, role)`, true, "13"},
	{"hand-over", "hooks/floor/floor.go", `needed > giver.Wanted`, false, "create:529 on-broker:1 floor:8 settle:57 group:8 scale:8"},
	{"drain", "hooks/drain/drain.go", `d.Cluster.Spec.SkipDecommission`, true, "10"},
	{"turns", "hooks/rollout/rollout.go", `turn != nil && turn != g`, false, "6"},
	{"downgrade", "hooks/rollout/rollout.go", `live.After(d.Cluster.Version)`, false, "19"},
	{"rollout-quorum", "hooks/rollout/rollout.go", `d.QuorumLost`, false, "148"},
	{"pod-stopping", "hooks/rollout/steps.go", `status.UpdatedReplicas >= count-partition && noneStopping`, true, "create:615 on-historical:936 scale:4 settle:628 bounce:4 round:704 lose-pod:1"},
	{"repair-ready", "internal/task/pods.go", `running && isReady(&pod)`, false, "15"},
	{"stop-order", "hooks/shutdown/shutdown.go", `earlier != nil`, false, "2"},
	{"apply-mode", "hooks/guard/applymode.go", `child.ServerSideApplied()`, false, "server-side:0 create:655 settle:609 bounce:82 lag:555 round:214 stop:760 settle:373"},
	{"voters", "hooks/quorum/quorum.go", `record.Succeeded()`, true, "11"},
}
