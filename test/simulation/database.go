package simulation

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/test/fakedruid"
)

const firstDatabase = "druid"

// database is what a Coordinator keeps in one metadata store.
type database struct {
	// decommissioning is its list while another is in use.
	decommissioning []string
	rules           map[string]string
}

// stores are the databases that Coordinators have used.
type stores struct {
	databases map[string]*database
	// inUse is the last Coordinator's.
	inUse string
	// established is the one on which the hook has reported the cluster Ready, or "". Leaving another corrects a typo.
	established string
	// filled holds the Historicals' claims whose segments are that database's.
	filled map[string]bool
	// moved says that an edit has named another.
	moved bool
}

func (s *simulation) database() *database {
	if s.databases[s.inUse] == nil {
		s.databases[s.inUse] = &database{rules: map[string]string{}}
	}
	return s.databases[s.inUse]
}

// moveDatabase names an empty database, or takes that edit back.
func (s *simulation) moveDatabase(w *wish) {
	if w.database == s.inUse {
		w.database = "db" + s.stamp()
	} else {
		w.database = s.inUse
	}
}

var databaseInConfig = regexp.MustCompile(`//db:5432/(\w+)`)

// useDatabase sees a Druid pod start.
func (s *simulation) useDatabase(p *pod) {
	if p.role == api.Historical && s.inUse != s.established && !s.movesBack() {
		s.checkCache(p)
	}
	if p.role != api.Coordinator {
		return
	}
	named := databaseInConfig.FindStringSubmatch(s.propertiesOf(p))
	if named == nil || named[1] == s.inUse {
		return
	}
	s.logf("starts %s on the database %s", p.name, named[1])
	s.database().decommissioning = s.druid.Config.DecommissioningNodes
	for datasource := range s.database().rules {
		delete(s.druid.Rules, datasource)
	}
	s.inUse = named[1]
	for datasource, text := range s.database().rules {
		var rules []fakedruid.Rule
		decodeInto(&rules, text)
		s.druid.Rules[datasource] = rules
	}
	if s.druid.Config.DecommissioningNodes = s.database().decommissioning; s.inUse == s.established {
		return
	}
	for _, other := range s.allPods() {
		if other.running && other.established {
			s.fail(checkStores, "%s starts on the database %s while %s runs on %s", p.name, s.inUse, other.name, s.established)
		}
		if other.running && other.role == api.Historical {
			s.checkCache(other)
		}
	}
}

// movesBack says that a move was taken back in time, and that only the Coordinator's pod has yet to follow.
func (s *simulation) movesBack() bool {
	set := s.store[kindSet][coordinatorSet]
	return set != nil && s.seen.wish.database == s.established && set.Annotations[api.RolloutMark] != ""
}

func (s *simulation) checkCache(p *pod) {
	if s.filled[p.claims[0]] {
		s.fail(checkStores, "%s serves segments of the database %s to a cluster on %s", p.name, s.established, s.inUse)
	}
}

// establish notes that the hook has seen the whole cluster at work on its database.
func (s *simulation) establish() {
	ready := meta.IsStatusConditionTrue(s.answer.Status.Conditions, api.Ready)
	if !ready || s.rough || s.seen != s.parent() || s.seen.wish.paused || s.seen.wish.database != s.inUse {
		return
	}
	s.established = s.inUse
	clear(s.filled)
	for _, p := range s.pods {
		if p.established = p.running && p.role.IsDruid(); p.established && p.role == api.Historical {
			s.filled[p.claims[0]] = true
		}
	}
}

// forgetDatabase ends the promise with the cluster, whose marks are the hook's only record.
func (s *simulation) forgetDatabase() {
	s.established = ""
	clear(s.filled)
	for _, p := range s.pods {
		p.established = false
	}
}

func (s *simulation) refusesMove() bool {
	valid := meta.FindStatusCondition(s.answer.Status.Conditions, api.SpecValid)
	return s.moved && strings.Contains(valid.Message, "spec.metadataStore: cannot move")
}

var deleteClaimsCommand = regexp.MustCompile("`kubectl delete pvc -n " + namespace + " ([^`]+)`")

// finishMove does what the status says: stop, delete the old segment caches, start. It says whether there was anything to do.
func (s *simulation) finishMove() bool {
	if s.refusesMove() {
		for _, stopped := range []bool{true, false} {
			s.edit(func(w *wish) { w.stopped = stopped })
			s.converge()
		}
		return true
	}
	before := s.clock
	for _, command := range deleteClaimsCommand.FindAllStringSubmatch(s.conditions(), -1) {
		for name := range strings.FieldsSeq(command[1]) {
			inUse := slices.ContainsFunc(s.allPods(), func(p *pod) bool { return slices.Contains(p.claims, name) })
			if claim := s.store[kindClaim][name]; claim != nil && s.moved && !inUse {
				s.delete(claim, metav1.DeletePropagationBackground)
			}
		}
	}
	return s.clock != before
}
