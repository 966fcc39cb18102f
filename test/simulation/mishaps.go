package simulation

import (
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

// lag makes one cache, or all, stand still, or lets them catch up.
func (s *simulation) lag() {
	s.holdCaches(pick(s, []string{kindSet}, []string{kindSet}, []string{kindJob}, []string{kindJob}, []string{kindRole},
		[]string{kindJob, kindRole, kindBinding}, []string{kindClaim}, []string{kindConfigMap}, []string{kindParent}, childKinds,
		[]string{kindConfigMap, kindDeployment}, nil, nil, nil)...)
}

func (s *simulation) holdCaches(kinds ...string) {
	s.logf("holds back the caches of %v", kinds)
	for kind, w := range s.watches {
		w.stuck = slices.Contains(kinds, kind)
	}
}

func (s *simulation) loseStatus() {
	if parent := s.parent(); parent != nil {
		s.setStatus(parent, pick(s, nil, s.firstStatus))
		s.queued = true
	}
}

func onPod(do func(*simulation, *pod)) func(*simulation) {
	return func(s *simulation) {
		if pods := s.allPods(); len(pods) > 0 {
			do(s, pickFocused(s, pods, func(p *pod) bool { return p.set == clusterName+"-"+s.focus }))
			s.elect()
		}
	}
}

func (s *simulation) sicken(p *pod) {
	p.sick = true
	s.crash(p)
}

// blink leaves a group with no ready pod for one sync, as when a node's network stalls.
func (s *simulation) blink(set *object) {
	if set == nil || s.parent() == nil {
		return
	}
	pods := slices.DeleteFunc(s.podsOf(set.Name), func(p *pod) bool { return !p.serving() })
	if len(pods) == 0 {
		return
	}
	s.logf("leaves %s unready for one sync", set)
	for _, p := range pods {
		s.noteMishap(p)
		s.setReady(p, false)
	}
	s.blinking = set.Name
	s.as(kubernetes, s.syncSets)
	s.as(kubernetes, s.syncParent)
	s.blinking = ""
	for _, p := range pods {
		s.setReady(p, true)
	}
}

// spoilTasks makes every task fail each time that it is tried, or lets them work again.
func (s *simulation) spoilTasks() {
	if s.apiDown = !s.apiDown; s.apiDown {
		s.druid.status = http.StatusInternalServerError
	} else {
		s.druid.status = http.StatusOK
	}
	s.logf("makes tasks fail: %t", s.apiDown)
}

// leaveShard hands the cluster to another Metacontroller, so the first calls the finalize hook for a parent that stays.
func (s *simulation) leaveShard() {
	if s.parent() == nil || s.parent().terminating() || !s.parent().has(installed.Finalizer()) {
		return
	}
	s.logf("moves the cluster to another shard")
	s.loop.Parent.LabelSelector.MatchLabels, s.queued = labels.Set{"shard": "other"}, true
	s.as(kubernetes, s.syncParent)
	s.loop.Parent.LabelSelector.MatchLabels, s.queued = nil, true
	next := s.parent().edit()
	next.Finalizers = []string{installed.Finalizer()}
	s.put(next)
}

// loseDisks leaves of a deleted cluster's ZooKeeper only the disk of its third member.
func (s *simulation) loseDisks() {
	claim := func(ordinal int32) string { return api.ClaimName(api.DataVolume, ensembleSet, ordinal) }
	left := s.store[kindSet][ensembleSet] != nil || s.store[kindConfigMap][membersConfigMap] != nil ||
		len(s.podsOf(ensembleSet)) > 0
	if s.parent() != nil || left || !s.ensemble.written[claim(2)] {
		return
	}
	for ordinal := range int32(2) {
		if lost := s.store[kindClaim][claim(ordinal)]; lost != nil {
			s.delete(lost, metav1.DeletePropagationBackground)
		}
	}
	s.skip(longestLag)
	s.deliver()
}

// giveUpEnsemble is the last resort of the recovery page, if the status points there: delete the disks that are left.
func (s *simulation) giveUpEnsemble() bool {
	if s.condition(api.QuorumHealthy).Reason != "MemberDiskMissing" {
		return false
	}
	for _, claim := range s.store[kindClaim].sorted() {
		if claim.role() == api.ZooKeeper {
			s.delete(claim, metav1.DeletePropagationBackground)
		}
	}
	return true
}
