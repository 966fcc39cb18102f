package simulation

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

// Every history's autoGrow has this minInterval, and the default whenUsed.
const (
	growthInterval = 10 * time.Minute
	whenUsed       = 80
)

// grownTo reads autoGrow's last step.
func grownTo(set *object) (size resource.Quantity, at time.Time, grown bool) {
	step, grown := strings.CutPrefix(set.Annotations[api.GrownMark], api.DataVolume+"=")
	if !grown {
		return size, at, false
	}
	text, when, _ := strings.Cut(step, "@")
	at, err := time.Parse(time.RFC3339, when)
	must(err)
	return resource.MustParse(text), at, true
}

// ceiling is never below the size, which would make it an invalid field.
func (g groupWish) ceiling() resource.Quantity {
	return resource.MustParse(fmt.Sprint(max(g.upTo, g.gibibytes), "Gi"))
}

// checkGrowthStep sees the hook write a StatefulSet.
func (s *simulation) checkGrowthStep(last, next *object) {
	size, at, grown := grownTo(next)
	before, lastAt, grownBefore := grownTo(last)
	if !grown || (grownBefore && size.Equal(before)) {
		return
	}
	switch g := s.seen.wish.groups[next.group()]; {
	case g.upTo == 0 || less(g.ceiling(), size):
		s.fail(checkAutoGrow, "%s grows to %s, and upTo is %dGi", next, &size, g.upTo)
	case grownBefore && at.Sub(lastAt) < growthInterval:
		s.fail(checkAutoGrow, "%s grows again after %s", next, at.Sub(lastAt))
	case grownBefore && s.druid.mostBytes*100 < before.Value()*whenUsed*3/4:
		// The cache takes well over three quarters of a disk.
		s.fail(checkAutoGrow, "%s grows from %s to %s, and all segments together take %d MiB", next, &before, &size, s.druid.mostBytes>>20)
	}
}

// checkResize sees a task enlarge a claim.
func (s *simulation) checkResize(claim *object, size resource.Quantity) {
	if most := s.mostGibibytes[claim.group()]; size.Value() > int64(most)<<30 {
		s.fail(checkAutoGrow, "%s is resized to %s, and no spec has allowed more than %dGi", claim, &size, most)
	}
}
