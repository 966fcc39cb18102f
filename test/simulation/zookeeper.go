package simulation

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"druid-hooks.dev/druid-hooks/hooks/render"
)

const (
	ensembleSet      = clusterName + "-zookeeper"
	membersConfigMap = ensembleSet + "-members"
)

// ensemble is what the managed ZooKeeper has agreed on.
type ensemble struct {
	// voters is the size of the list under which it last had a quorum, or 0.
	voters int32
	// written holds the claims that have its data.
	written map[string]bool
	// list is the ConfigMap that the members read, and jumps says that no quorum has formed under it yet.
	list  types.UID
	jumps bool
	// undone says that all members have restarted on the old list since the last reconfig.
	undone bool
}

// member is a running ZooKeeper's own state.
type member struct {
	// listed and forming are what it read as it started.
	listed  int32
	forming bool
	// informed says that it has been in a quorum since, and so has the newest list.
	informed bool
}

func readMembers(configMap *object) (members int32, forming bool) {
	return int32(len(strings.Fields(configMap.data[render.ServersKey]))), configMap.data[render.FormingKey] == "true"
}

func (s *simulation) startMember(p *pod) {
	p.member = member{}
	if list := s.store[kindConfigMap][membersConfigMap]; list.UID != s.ensemble.list {
		// A cluster that is made again may ask for any number of members.
		s.ensemble.list, s.ensemble.jumps = list.UID, true
	}
	p.listed, p.forming = readMembers(s.store[kindConfigMap][membersConfigMap])
	s.logf("starts %s with a list of %d", p.name, p.listed)
}

// elect makes the running members ready if they have a quorum. They go by the newest
// list that any of them knows; after a restart of all, that is the longest that one read.
func (s *simulation) elect() {
	var running []*pod
	var voters, votes int32
	informed, written := false, false
	for _, p := range s.podsOf(ensembleSet) {
		if p.running {
			running = append(running, p)
			voters, informed = max(voters, p.listed), informed || p.informed
		}
	}
	if informed {
		voters = s.ensemble.voters
	}
	for _, p := range running {
		if p.ordinal < voters && (p.forming || s.ensemble.written[p.claims[0]]) {
			votes++
			written = written || s.ensemble.written[p.claims[0]]
		}
	}
	quorum := votes > voters/2
	if quorum {
		s.checkQuorum(voters, written)
		s.ensemble.undone = s.ensemble.undone || (voters != s.ensemble.voters && !s.ensemble.jumps)
		s.ensemble.voters, s.ensemble.jumps = voters, false
	}
	for _, p := range running {
		if quorum {
			p.informed, s.ensemble.written[p.claims[0]] = true, true
		}
		s.setReady(p, quorum)
	}
}

// restartLoneMember is the remedy for a known limit: the one member has read a list of two, which an old view then took back.
func (s *simulation) restartLoneMember() {
	set, pods := s.store[kindSet][ensembleSet], s.podsOf(ensembleSet)
	if set != nil && set.replicas() == 1 && len(pods) == 1 && pods[0].running && !pods[0].ready && pods[0].listed == 2 {
		s.stop(pods[0], "by hand")
	}
}

// reconfigure needs a quorum of the old list, and of the new.
func (s *simulation) reconfigure(voters int32) error {
	s.elect()
	var synced int32
	for _, p := range s.podsOf(ensembleSet) {
		if p.ready && p.ordinal < voters {
			synced++
		}
	}
	if synced <= voters/2 {
		return errors.New("no quorum of the new list is in sync with the leader")
	}
	s.logf("makes %d members the voters", voters)
	// The hook may have taken the undone step for done. A reconfig is safe over any distance.
	if !s.ensemble.undone {
		s.checkQuorum(voters, true)
	}
	s.ensemble.voters, s.ensemble.undone = voters, false
	s.clock++
	return nil
}
