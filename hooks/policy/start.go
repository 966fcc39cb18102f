package policy

import (
	"fmt"
	"slices"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

// Start starts the Brokers last, once what the load rules want is served: Druid answers
// a query without the rows of a segment that nobody serves. Brokers that run are left alone.
func Start(v *View) (d Decision) {
	var waiting []*Group
	for _, g := range v.WithRole(api.Broker) {
		switch {
		case v.Stopping() || v.rolloutOf(g).PartialResults == api.Allow:
		case g.Replicas() > 0:
			return d
		case g.Target > 0:
			waiting = append(waiting, g)
		}
	}
	if len(waiting) == 0 {
		return d
	}
	answer := d.mayStart(v, waiting[0])
	for _, g := range waiting {
		if !answer.Yes {
			d.Close(GateSegmentsNotServed, g, ScaleOut, "%s", answer.WaitingFor)
		}
	}
	if !answer.Yes && waiting[0].Live != nil {
		d.Track(Progress{
			Group: waiting[0], Step: "start", Remaining: answer.Remaining, Condition: api.Ready, Reason: "WaitingForSegments",
			Message: "starts once every segment is served: " + answer.WaitingFor,
			Advice:  "to answer queries without the missing rows, set rollout.partialResults to Allow for the Brokers",
		})
	}
	return d
}

func (d *Decision) mayStart(v *View, broker *Group) api.Answer {
	no := func(format string, args ...any) api.Answer {
		return api.Answer{Obstacle: api.Obstacle{WaitingFor: fmt.Sprintf(format, args...)}}
	}
	var historicals []string
	for _, g := range v.WithRole(api.Historical) {
		if !v.hasAgent() && g.Target > 0 && (g.Ready() < g.Target || !g.Live.StatusIsCurrent()) {
			return no("the pods of %s are not all ready", g.Name)
		}
		if g.Live != nil {
			historicals = append(historicals, g.Live.UID, fmt.Sprint(g.Live.Generation))
		}
	}
	switch {
	case !v.hasAgent():
		return api.Answer{Yes: true}
	case broker.Live == nil || !slices.ContainsFunc(v.WithRole(api.Coordinator), func(g *Group) bool { return g.Ready() > 0 }):
		return no("no Coordinator is ready")
	}
	return d.ask(v, v.question(api.MayStart, broker, nil, historicals...))
}
