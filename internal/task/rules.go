package task

import (
	"context"
	"maps"
	"net/url"
	"slices"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

// KindRules is the kind of Rules.
const KindRules Kind = "rules"

// Rules sends retention rules to the Coordinator.
type Rules struct {
	Coordinator Coordinator `json:"coordinator"`
	Rules       api.Rules   `json:"rules"`
	// Cleared are the datasources whose chains the spec had, and has no longer.
	Cleared []string `json:"cleared,omitempty"`
	// Store identifies the database that takes them, so that another gets them too.
	Store string `json:"store,omitempty"`
}

func (plan *Rules) describe() Description {
	return Description{
		Kind: KindRules, Remote: true, Interruptible: true, Secrets: plan.Coordinator.secrets(),
		Summary: []string{"send spec.rules to the Coordinator"},
	}
}

// run sets the datasources' own chains first and empties the old ones last,
// so that no segment meets the default chain in between and is dropped by it.
func (plan *Rules) run(ctx context.Context, r *Runner) error {
	client := r.connect(plan.Coordinator)
	defer client.Close()
	send := func(datasource string, chain []api.Rule) error {
		return client.Post(ctx, coordinatorAPI+"rules/"+url.PathEscape(datasource), append([]api.Rule{}, chain...))
	}
	for _, datasource := range slices.Sorted(maps.Keys(plan.Rules.Datasources)) {
		if err := send(datasource, plan.Rules.Datasources[datasource]); err != nil {
			return err
		}
	}
	if len(plan.Rules.Default) > 0 {
		if err := send("_default", plan.Rules.Default); err != nil {
			return err
		}
	}
	for _, datasource := range plan.Cleared {
		if err := send(datasource, nil); err != nil {
			return err
		}
	}
	return nil
}
