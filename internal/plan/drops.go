package plan

import (
	"maps"
	"slices"
	"time"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/internal/retention"
)

// Drop is data that the new rules take out of service.
type Drop struct {
	// Datasource is empty for all those that have no rules of their own in either spec.
	Datasource string `json:"datasource,omitempty"`
	retention.Loss
}

// drops compares the rules of two specs. Where the old one has no default chain, Druid's own is assumed.
func drops(old, next *api.DruidCluster, now time.Time) (found []Drop) {
	var before api.Rules
	if old != nil && old.Spec.Rules != nil {
		before = *old.Spec.Rules
	}
	if len(before.Default) == 0 {
		before.Default = []api.Rule{{Type: "loadForever"}}
	}
	// Rules that leave the spec stay in Druid, but for the chain of a single datasource.
	if next.Spec.Rules == nil {
		return nil
	}
	after := *next.Spec.Rules
	if len(after.Default) == 0 {
		after.Default = before.Default
	}
	names := slices.Concat([]string{""}, slices.Collect(maps.Keys(before.Datasources)),
		slices.Collect(maps.Keys(after.Datasources)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		was := api.Retention(slices.Concat(before.Datasources[name], before.Default))
		will := api.Retention(slices.Concat(after.Datasources[name], after.Default))
		for _, loss := range retention.Losses(was, will, now.UTC().Truncate(time.Second)) {
			found = append(found, Drop{name, loss})
		}
	}
	return found
}

func (d Drop) write(s style) string {
	whose, when := "every datasource without rules of its own", "all of it"
	if d.Datasource != "" {
		whose = s.name(d.Datasource)
	}
	switch from, to := d.From.Format(time.RFC3339), d.To.Format(time.RFC3339); {
	case !d.From.IsZero() && !d.To.IsZero():
		when = "from " + from + " to " + to
	case !d.From.IsZero():
		when = "from " + from + " on"
	case !d.To.IsZero():
		when = "before " + to
	}
	return whose + ", " + when + ": " + map[retention.Fate]string{
		retention.Dropped:   "dropped, and reverting the spec does not bring it back",
		retention.Unloaded:  "unloaded from every Historical",
		retention.Unmatched: "matched by no rule, so never loaded again",
	}[d.Fate]
}
