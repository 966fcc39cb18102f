package policy_test

import (
	"testing"

	"druid-hooks.dev/druid-hooks/hooks/policy"
	"druid-hooks.dev/druid-hooks/test/fixture"
)

func TestSegmentCache(t *testing.T) {
	const grown = "groups: {hot: {volumes: {data: {size: 20Gi}}}}"
	situations{
		"a cluster at rest needs nothing": {},
		"a grown disk waits for the next restart": {
			edit: grown, then: acts{fixture.Converge}, want: []string{"RestartPending Notice CacheGrown"},
			says: "spec.groups.hot.restartedAt",
		},
		"a restart takes up the space": {
			edit: grown, then: acts{fixture.Converge, fixture.Edit("groups: {hot: {restartedAt: now}}")},
			want: []string{"hot: mark cache-limit=19327352832@*"},
		},
		"a restart that waits for its turn takes up nothing yet": {
			edit: grown, then: acts{fixture.Converge, fixture.Edit("restartedAt: now")},
			want: []string{"cold: mark cache-limit=70544837835@*", "RestartPending Notice CacheGrown"},
		},
		"a stop takes up the space": {
			edit: grown, then: acts{fixture.Converge, fixture.Edit("stopped: true"), fixture.Converge},
		},
	}.check(t, withOutcomes(t, policy.SegmentCache))
}
