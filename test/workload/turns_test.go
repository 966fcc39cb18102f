//go:build druid

package workload

import (
	"runtime"
	"testing"
)

// turns bounds the whole clusters that run beside the longest scenario. An idle JVM
// takes 3% of a core, so on a small machine more of them finish later, not sooner.
var turns = make(chan struct{}, max(2, runtime.NumCPU()/2))

// inTurn is t.Parallel for a scenario that runs a whole cluster.
func inTurn(t *testing.T) {
	t.Parallel()
	turns <- struct{}{}
	t.Cleanup(func() { <-turns })
}
