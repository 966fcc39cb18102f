package hooks_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/test/fixture"
)

const hotTier = "groups: {hot: {tier: hot}}"

func TestATiersFloorIsHeldWithTheRoles(t *testing.T) {
	for name, test := range map[string]struct {
		edit      string
		hot, cold int32
		says      string
	}{
		"another tier does not stand in": {
			"minReplicas: {historical/hot: 2}, groups: {hot: {replicas: 1}, cold: {replicas: 4}}", 2, 4, `["historical/hot"] is 2`,
		},
		"the default tier": {"minReplicas: {historical/_default_tier: 2}, groups: {cold: {replicas: 1}}", 2, 2, "_default_tier"},
		"a raised tier counts for the role": {
			"minReplicas: {historical/hot: 3, historical: 5}, groups: {cold: {replicas: 1}}", 3, 2, "spec.minReplicas.historical is 5",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture.Running(t, hotTier)
			f.Edit(test.edit)
			a := f.Converge()
			assert.Equal(t, []int32{test.hot, test.cold}, []int32{a.Replicas("hot"), a.Replicas("cold")})
			a.RequireCondition(api.FloorHeld, "True", "ScaleDownUndone", test.says)
			assert.Empty(t, f.Restarted())
		})
	}
}

func TestAnAutoscalersMinimumIsCheckedAgainstItsTiersFloor(t *testing.T) {
	f := fixture.Running(t, "groups: {hot: {tier: hot, autoscaled: true}}, minReplicas: {historical/hot: 2, historical: 3}, "+
		"unsafe: {autoscaledHistoricals: true}")
	f.Relate(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: hot, namespace: analytics},
spec: {minReplicas: 1, scaleTargetRef: {kind: StatefulSet, name: wiki-hot}}}`)
	f.PatchSet("hot", "spec: {replicas: 1}")

	a := f.Step()
	assert.EqualValues(t, 2, a.Replicas("hot"))
	a.RequireCondition(api.FloorHeld, "False", "AutoscalerBelowFloor", "the tier hot down to 1", "HorizontalPodAutoscaler hot")
}

func TestAFaultyTierFloorKeepsOnlyHistoricalsFromShrinking(t *testing.T) {
	for floor, says := range map[string]string{
		"historical/warm: 9":   "no group is in the tier",
		"historical/: 1":       "no group is in the tier",
		"historical/hot: 1001": "out of range",
	} {
		f := fixture.Running(t, hotTier)
		f.Edit("minReplicas: {router: 2, " + floor + "}, groups: {hot: {replicas: 1}, broker: {replicas: 1}}")
		a := f.Converge()
		a.RequireCondition(api.SpecValid, "False", "InvalidSpec", says)
		assert.Equal(t, []int32{2, 1, 2}, []int32{a.Replicas("hot"), a.Replicas("broker"), a.Replicas("router")}, floor)
	}
	a := fixture.Fresh(t, "minReplicas: {broker/hot: 1}").Sync()
	a.RequireCondition(api.SpecValid, "False", "InvalidSpec", "only Historicals")
}
