package fakedruid

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// queue is what a server has been told to do. A load that is a move names the server to drop from afterwards.
type queue struct {
	loads map[*Segment]*Server
	drops map[*Segment]bool
}

// count is what a run saw of one segment in one tier.
type count struct{ required, loadable, loaded int }

// Step works off the queues, and then runs the Coordinator. So a move takes three: to queue, to load, and to drop.
func (d *Druid) Step() {
	d.Work()
	d.Run()
}

// Work has the servers do what is in their queues.
func (d *Druid) Work() {
	d.Lock()
	defer d.Unlock()
	working := slices.DeleteFunc(d.inventory(), func(s *Server) bool { return s.queue == nil || s.Slow })
	for _, server := range working {
		for segment := range server.queue.drops {
			delete(server.Segments, segment)
		}
		clear(server.queue.drops)
	}
	for _, server := range working {
		for segment, from := range server.queue.loads {
			server.Segments[segment] = true
			if from != nil && from.queue != nil {
				from.queue.drops[segment] = true
			}
		}
		clear(server.queue.loads)
	}
}

// Run is one run of the Coordinator: it applies the rules, notes what it saw, and moves segments off decommissioning servers.
// It does not balance the other servers, and leaves overshadowed segments used, as Druid does for its first 15 minutes.
func (d *Druid) Run() {
	d.Lock()
	defer d.Unlock()
	if d.Config.PauseCoordination {
		return
	}
	r := d.prepare()
	d.lastRun = map[*Segment]map[string]count{}
	if len(r.tiers) == 0 {
		return
	}
	used := map[*Segment]bool{}
	d.Segments = slices.DeleteFunc(d.Segments, func(segment *Segment) bool {
		used[segment] = r.apply(segment)
		return !used[segment]
	})
	for _, server := range d.Servers {
		if server.queue != nil && server.historical() {
			r.clearOut(server, used)
		}
	}
}

type run struct {
	*Druid
	// tiers has the Historicals that are up.
	tiers map[string][]*Server
	free  map[*Server]int64
	moves int
}

func (d *Druid) prepare() *run {
	r := &run{Druid: d, tiers: map[string][]*Server{}, free: map[*Server]int64{}}
	for _, server := range d.Servers {
		if server.Down {
			server.queue = nil
			continue
		}
		server.queue = cmp.Or(server.queue, &queue{loads: map[*Segment]*Server{}, drops: map[*Segment]bool{}})
		// A slow server is at work on its loads, and those cannot be cancelled.
		if r.decommissioning(server) && !server.Slow {
			clear(server.queue.loads)
		}
		if server.historical() {
			r.tiers[server.Tier] = append(r.tiers[server.Tier], server)
		}
		r.free[server] = server.MaxSize - server.currSize()
		for segment := range server.queue.loads {
			r.free[server] -= segment.Size
		}
	}
	return r
}

func (r *run) decommissioning(server *Server) bool {
	return slices.Contains(r.Config.DecommissioningNodes, server.Host)
}

// apply says whether the segment stays used.
func (r *run) apply(segment *Segment) bool {
	counts := map[string]count{}
	for tier, servers := range r.tiers {
		for _, server := range servers {
			if server.announced()[segment] {
				counts[tier] = count{loaded: counts[tier].loaded + 1}
			}
		}
	}
	rules := slices.Concat(r.Rules[segment.Datasource], r.Rules[DefaultRules])
	i := slices.IndexFunc(rules, func(rule Rule) bool { return !segment.Old || strings.HasSuffix(rule.Type, "Forever") })
	if i >= 0 && !segment.Overshadowed {
		if strings.HasPrefix(rules[i].Type, "drop") {
			return false
		}
		if len(rules[i].TieredReplicants) == 0 {
			counts[DefaultTier] = count{loaded: counts[DefaultTier].loaded}
		}
		for tier, copies := range rules[i].TieredReplicants {
			counts[tier] = count{copies, min(copies, len(r.tiers[tier])), counts[tier].loaded}
		}
		r.replicate(segment, counts)
	}
	if len(counts) > 0 {
		r.lastRun[segment] = counts
	}
	return true
}

// holders are those that keep a segment, with the decommissioning ones first. loading counts new copies, and so no moves.
func (r *run) holders(segment *Segment, tier string) (holders []*Server, loading int) {
	for _, server := range r.tiers[tier] {
		from, queued := server.queue.loads[segment]
		switch keeps := server.announced()[segment] && !server.queue.drops[segment]; {
		case queued && from == nil:
			loading++
		case keeps && r.decommissioning(server):
			holders = slices.Insert(holders, 0, server)
		case keeps:
			holders = append(holders, server)
		}
	}
	return holders, loading
}

// replicate drops no more copies than the whole cluster has too many.
func (r *run) replicate(segment *Segment, counts map[string]count) {
	surplus := 0
	for tier, c := range counts {
		holders, _ := r.holders(segment, tier)
		surplus += len(holders) - c.loadable
	}
	for _, tier := range slices.Sorted(maps.Keys(counts)) {
		holders, loading := r.holders(segment, tier)
		for range counts[tier].required - len(holders) - loading {
			r.load(segment, tier, nil)
		}
		for _, server := range holders[:max(min(len(holders)-counts[tier].required, surplus), 0)] {
			server.queue.drops[segment] = true
			surplus--
		}
	}
}

// load queues a segment on the emptiest server that can take it, if there is one.
func (r *run) load(segment *Segment, tier string, from *Server) bool {
	var best *Server
	for _, server := range r.tiers[tier] {
		_, queued := server.queue.loads[segment]
		can := !queued && !server.announced()[segment] && !r.decommissioning(server) && r.free[server] >= segment.Size
		if can && (best == nil || r.free[server] > r.free[best]) {
			best = server
		}
	}
	if best != nil {
		best.queue.loads[segment] = from
		r.free[best] -= segment.Size
	}
	return best != nil
}

// clearOut drops a server's unused segments, and moves the others if it is decommissioning.
func (r *run) clearOut(server *Server, used map[*Segment]bool) {
	for segment := range server.announced() {
		if !used[segment] {
			server.queue.drops[segment] = true
		}
	}
	if !r.decommissioning(server) {
		return
	}
	for _, segment := range sorted(server.announced()) {
		moving := slices.ContainsFunc(r.tiers[server.Tier], func(s *Server) bool { return s.queue.loads[segment] == server })
		allowed := r.Config.SmartSegmentLoading || r.moves < r.Config.MaxSegmentsToMove
		if allowed && !moving && !server.queue.drops[segment] && r.load(segment, server.Tier, server) {
			r.moves++
		}
	}
}
