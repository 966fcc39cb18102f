package simulation

import (
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

// action is something that happens in a history. One that makes no sense at its moment does nothing.
type action struct {
	// weight is how often Generate draws it as an event.
	weight int
	do     func(*simulation)
}

var actions = map[string]action{
	// Time passes.
	"round":  {0, (*simulation).round},
	"rounds": {0, (*simulation).rounds},
	"rough":  {0, (*simulation).roughRounds},
	"settle": {0, (*simulation).settle},
	"wait":   {1, func(s *simulation) { s.skip(pick(s, 20*time.Second, 65*time.Second, 3*time.Minute, 16*time.Minute)) }},

	// Later events happen mostly to this group.
	"on-historical": {0, func(s *simulation) { s.focus = "historical" }},
	"on-broker":     {0, func(s *simulation) { s.focus = "broker" }},
	"on-zookeeper":  {0, func(s *simulation) { s.focus = "zookeeper" }},

	// The user edits the spec.
	"create":     {2, (*simulation).createCluster},
	"version":    {2, editing(func(s *simulation, w *wish) { w.version = pick(s, "32.0.0", "32.0.1", "33.0.0") })},
	"image":      {1, editing(func(_ *simulation, w *wish) { w.brokenImage = !w.brokenImage })},
	"restart":    {1, editing(func(s *simulation, w *wish) { w.restartedAt = pick(s, "", s.stamp(), s.stamp()) })},
	"stop":       {3, editing(func(_ *simulation, w *wish) { w.stopped = !w.stopped })},
	"pause":      {2, editing(func(_ *simulation, w *wish) { w.paused = !w.paused })},
	"skip-drain": {1, editing(func(_ *simulation, w *wish) { w.skipping = !w.skipping })},
	"floor":      {2, editing(func(s *simulation, w *wish) { w.floors[pick(s, api.Broker, api.Historical)] = pick[int32](s, 0, 2, 3) })},
	"invalid":    {2, editing((*simulation).spoil)},
	"rules":      {2, editing((*simulation).editRules)},
	"group":      {3, editing((*simulation).addOrRemoveGroup)},
	"hand-over":  {2, editing((*simulation).handOver)},
	"move":       {1, editing((*simulation).moveDatabase)},
	"scale":      {3, editingGroup(isDruid, (*simulation).editReplicas)},
	"members":    {4, editingGroup(isEnsemble, func(s *simulation, g *groupWish) { g.replicas = pick[int32](s, 1, 3, 3, 5) })},
	"grow":       {4, editingGroup(hasDisk, func(s *simulation, g *groupWish) { g.gibibytes += pick(s, 1, 5, 700) })},
	"shrink":     {1, editingGroup(hasDisk, func(s *simulation, g *groupWish) { g.gibibytes = max(g.gibibytes-pick(s, 1, 5, 699), 2) })},
	"volume":     {1, editingGroup(isDruid, func(_ *simulation, g *groupWish) { g.extraVolume = !g.extraVolume })},
	"property":   {2, editingGroup(isDruid, func(s *simulation, g *groupWish) { g.property = pick(s, "", "a", "b") })},
	"bounce":     {1, editingGroup(anyGroup, func(s *simulation, g *groupWish) { g.restartedAt = s.stamp() })},
	"break":      {2, editingGroup(anyGroup, (*simulation).breakOrMend)},

	// Others write to the cluster.
	"autoscale":       {3, (*simulation).scaleFromOutside},
	"kubectl-restart": {1, (*simulation).restartFromOutside},
	"delete-set":      {1, (*simulation).deleteSet},
	"copy":            {1, (*simulation).copySet},
	"neighbour":       {1, (*simulation).addNeighbour},
	"delete":          {2, (*simulation).deleteCluster},
	"shard":           {1, (*simulation).leaveShard},
	"upgrade":         {1, func(s *simulation) { s.hooks.Image, s.queued = "druid-hooks:"+s.stamp(), true }},

	// Things go wrong.
	"server-side": {0, func(s *simulation) { s.startMetacontroller(true) }},
	"lag":         {4, (*simulation).lag},
	"status":      {1, (*simulation).loseStatus},
	"lose-pod":    {3, onPod(func(s *simulation, p *pod) { s.stop(p, "by eviction") })},
	"sicken":      {3, onPod((*simulation).sicken)},
	"flap":        {1, onPod(func(_ *simulation, p *pod) { p.flapping = p.role.IsDruid() })},
	"blink":       {2, func(s *simulation) { s.blink(s.pickSet(api.Broker, api.Historical, api.Coordinator)) }},
	"lose-disks":  {1, (*simulation).loseDisks},
	"refuse":      {3, (*simulation).refuseOrAdmit},
	"fail-jobs":   {2, (*simulation).spoilTasks},
	"quota":       {1, func(s *simulation) { s.quota = !s.quota }},
	"driver":      {1, func(s *simulation) { s.driverDown = !s.driverDown }},
	"slow-job":    {1, func(s *simulation) { s.jobsHeld = !s.jobsHeld }},
}

func (s *simulation) stamp() string { return "t" + strconv.Itoa(s.clock) }

func (s *simulation) createCluster() {
	if s.parent() != nil {
		return
	}
	if s.wish != nil {
		again := s.wish.clone()
		again.invalid = ""
		s.logf("creates the cluster again")
		s.apply(again)
		return
	}
	s.gate = pick(s, true, false)
	w := &wish{version: "32.0.1", database: firstDatabase, deleteClaims: pick(s, true, false), floors: map[api.Role]int32{}, groups: map[string]groupWish{
		"coordinator": {role: api.Coordinator, replicas: 1},
		"broker":      {role: api.Broker, replicas: pick[int32](s, 1, 2), autoscaled: pick(s, true, false)},
		"historical":  {role: api.Historical, replicas: pick[int32](s, 1, 2, 3), gibibytes: 10, class: expandableClass, restartAfterGrowth: pick(s, true, false, false)},
		"zookeeper":   {role: api.ZooKeeper, replicas: pick[int32](s, 1, 3, 3), gibibytes: 2, class: expandableClass},
	}}
	if pick(s, true, false) {
		s.addOrRemoveGroup(w)
	}
	if pick(s, true, false, false) {
		w.floors[pick(s, api.Broker, api.Historical)] = 2
	}
	s.logf("creates the cluster, with the gate %t: %+v", s.gate, *w)
	s.apply(w)
}

func (s *simulation) edit(change func(*wish)) {
	next := s.wish.clone()
	change(next)
	if s.trace != nil {
		top := *next
		top.groups = nil
		s.logf("asks for %+v", top)
	}
	s.apply(next)
}

func (s *simulation) editGroup(name string, change func(*groupWish)) {
	next := s.wish.clone()
	g := next.groups[name]
	change(&g)
	next.groups[name] = g
	s.logf("asks for %s: %+v", name, g)
	s.apply(next)
}

func editing(change func(*simulation, *wish)) func(*simulation) {
	return func(s *simulation) {
		if s.parent() != nil {
			s.edit(func(w *wish) { change(s, w) })
		}
	}
}

func anyGroup(groupWish) bool     { return true }
func isDruid(g groupWish) bool    { return g.role != api.ZooKeeper }
func isEnsemble(g groupWish) bool { return g.role == api.ZooKeeper }
func hasDisk(g groupWish) bool    { return g.gibibytes > 0 }

func editingGroup(eligible func(groupWish) bool, change func(*simulation, *groupWish)) func(*simulation) {
	return func(s *simulation) {
		if s.parent() == nil {
			return
		}
		names := slices.DeleteFunc(s.wish.names(), func(name string) bool { return !eligible(s.wish.groups[name]) })
		s.editGroup(pickFocused(s, names, func(name string) bool { return name == s.focus }), func(g *groupWish) { change(s, g) })
	}
}

func (s *simulation) editReplicas(g *groupWish) {
	if g.role != api.Coordinator {
		g.replicas = pick[int32](s, 1, 2, 3, 4)
	}
}

func (s *simulation) addOrRemoveGroup(w *wish) {
	name := pick(s, "cold", "cold", "spare", "middlemanager")
	if _, present := w.groups[name]; present {
		s.logf("removes the group %s", name)
		// The last worker cannot be dropped, so another group takes its place.
		if w.groups[name].role == api.MiddleManager {
			w.groups["worker"] = w.groups[name]
		}
		delete(w.groups, name)
		return
	}
	w.groups[name] = map[string]groupWish{
		"cold":          {role: api.Historical, replicas: pick[int32](s, 1, 2), gibibytes: 10, class: pick(s, expandableClass, expandableClass, fixedClass)},
		"spare":         {role: api.Broker, replicas: 1},
		"middlemanager": {role: api.MiddleManager, replicas: 2, gibibytes: 10, class: expandableClass, autoscaled: true},
	}[name]
	if name == "middlemanager" {
		delete(w.groups, "worker")
	}
	s.logf("adds the group %s: %+v", name, w.groups[name])
}

// handOver moves all Brokers but one to a new group, or takes them back.
func (s *simulation) handOver(w *wish) {
	broker := w.groups["broker"]
	if spare, present := w.groups["spare"]; present {
		broker.replicas = min(broker.replicas+spare.replicas, 4)
		delete(w.groups, "spare")
	} else {
		w.groups["spare"] = groupWish{role: api.Broker, replicas: max(broker.replicas-1, 1), flaw: pick(s, "", "", crashes)}
		broker.replicas = 1
	}
	w.groups["broker"] = broker
}

func (s *simulation) breakOrMend(g *groupWish) {
	if g.flaw != "" {
		g.flaw = ""
	} else {
		g.flaw = pick(s, crashes, flaps, isRefused)
	}
}

func (s *simulation) spoil(w *wish) {
	if w.invalid != "" {
		w.invalid = ""
		return
	}
	w.invalid = pick(s, badVersion, badEnsemble, badHeap, noBroker, droppedStore)
	// Dropping the store is a fault only where the hook can see a Coordinator that uses it.
	if set := s.store[kindSet][coordinatorSet]; w.invalid == droppedStore && (set == nil || set != s.view(kindSet)[coordinatorSet] || set.owner() != s.parent().UID) {
		w.invalid = badVersion
	}
}

func (s *simulation) editRules(w *wish) {
	if w.rules == nil {
		w.rules = map[string]string{}
	}
	datasource := pick(s, "edits", "clicks")
	if w.rules[datasource] = pick(s, "", "P1M", "P1Y"); w.rules[datasource] == "" {
		delete(w.rules, datasource)
	}
}

func (s *simulation) deleteCluster() {
	if parent := s.parent(); parent != nil {
		s.delete(parent, pick(s, metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan))
	}
}
