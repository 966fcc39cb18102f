package sizing_test

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"druid-hooks.dev/druid-hooks/sizing"
)

// TestMain seeds the property tests. -rapid.seed and -rapid.checks still win.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// between draws evenly over the powers of two, or nearly every draw would be huge.
func between(t *rapid.T, label string, low, high int64) int64 {
	var floors []int64
	for floor := low; floor < high; floor *= 2 {
		floors = append(floors, floor)
	}
	floor := rapid.SampledFrom(floors).Draw(t, label+" from")
	return rapid.Int64Range(floor, min(2*floor, high)).Draw(t, label)
}

func sometimes(t *rapid.T, label string) bool { return rapid.IntRange(0, 5).Draw(t, label) == 3 }

func drawUnpinned(t *rapid.T) sizing.Request {
	return sizing.Request{
		Role:     rapid.SampledFrom(sizing.Roles()).Draw(t, "role"),
		Hardware: sizing.Hardware{MilliCPU: between(t, "cpu", 250, 256_000), Memory: between(t, "memory", 256*MiB, 2*sizing.TiB)},
	}
}

// drawRequest adds pins that may not fit, but do not contradict each other.
func drawRequest(t *rapid.T) sizing.Request {
	req := drawUnpinned(t)
	req.Properties = map[string]string{}
	switch rapid.IntRange(0, 5).Draw(t, "heap pin") {
	case 2:
		req.Heap = between(t, "heap", 2*GiB, 64*GiB)
	case 3:
		req.JVMOptions = []string{fmt.Sprint("-Xms", between(t, "initial heap", 64*MiB, 64*GiB))}
	case 4:
		req.Properties[cache] = fmt.Sprint(between(t, "cache", MiB, 8*GiB))
	}
	if sometimes(t, "pin slots") && (req.Role == sizing.MiddleManager || req.Role == sizing.Indexer) {
		req.TaskSlots = int(between(t, "slots", 1, 32))
	}
	if sometimes(t, "pin peon heap") {
		req.Properties[peonOptions] = fmt.Sprintf(`["-Xmx%d"]`, between(t, "peon heap", 64*MiB, 8*GiB))
	}
	if sometimes(t, "pin direct memory") {
		req.DirectMemory = between(t, "direct memory", 100*MiB, 64*GiB)
		return req
	}
	for _, p := range []struct {
		name      string
		low, high int64
	}{{threads, 1, 128}, {mergeBuffers, 1, 32}, {buffer, MiB, 2*GiB - 1}, {httpThreads, 2, 1000}} {
		if sometimes(t, "pin "+p.name) {
			req.Properties[p.name] = fmt.Sprint(between(t, p.name, p.low, p.high))
		}
	}
	return req
}

func number(t require.TestingT, r sizing.Result, property string) int64 {
	n, err := strconv.ParseInt(r.Properties[property], 10, 64)
	require.NoError(t, err, property)
	return n
}

// checkPromises holds a result to the promises in the package's documentation.
func checkPromises(t require.TestingT, req sizing.Request, r sizing.Result) {
	// Below any overhead that a measurement could give; it keeps Shares honest.
	const leastOverhead = 128 * MiB
	slots, shares := int64(r.TaskSlots), map[sizing.ShareKind]int64{}
	var sum int64
	for _, share := range r.Shares() {
		require.GreaterOrEqual(t, share.Bytes, int64(0), share.Kind)
		shares[share.Kind] = share.Bytes
		sum += share.Bytes
	}
	require.Equal(t, req.Hardware.Memory, sum)
	require.Equal(t, r.Heap, shares[sizing.ShareHeap])
	require.Equal(t, r.DirectMemory, shares[sizing.ShareDirect])
	require.Greater(t, shares[sizing.ShareOverhead], leastOverhead)

	prefix, direct := "", r.DirectMemory
	switch req.Role {
	case sizing.Coordinator, sizing.Overlord, sizing.Router:
		return
	case sizing.Historical:
		require.GreaterOrEqual(t, shares[sizing.SharePageCache], req.Hardware.Memory/10)
	case sizing.Indexer:
		require.Positive(t, slots)
	case sizing.MiddleManager:
		prefix, direct = fork, r.PeonDirectMemory
		require.Equal(t, slots, number(t, r, capacity))
		require.Equal(t, slots*r.PeonHeap, shares[sizing.SharePeonHeap])
		require.Equal(t, slots*r.PeonDirectMemory, shares[sizing.SharePeonDirect])
		require.Greater(t, shares[sizing.SharePeonOverhead], slots*leastOverhead)
	}
	size := number(t, r, prefix+buffer)
	require.Positive(t, size)
	require.Less(t, size, 2*GiB)
	require.Positive(t, number(t, r, prefix+threads))
	require.GreaterOrEqual(t, direct, (number(t, r, prefix+threads)+number(t, r, prefix+mergeBuffers)+1)*size)
}

func TestEveryRequestFitsOrNamesTheLeastMemory(t *testing.T) {
	var fitted, refused int
	rapid.Check(t, func(t *rapid.T) {
		req := drawRequest(t)
		result, err := sizing.Balance(req)
		if err == nil {
			fitted++
			checkPromises(t, req, result)
			return
		}
		refused++
		var refusal *sizing.Refusal
		require.ErrorAs(t, err, &refusal)
		require.Greater(t, refusal.LeastMemory, req.Hardware.Memory)
		require.Contains(t, refusal.Remedy, "at least "+sizing.FormatBytes(refusal.LeastMemory))

		req.Hardware.Memory = refusal.LeastMemory
		checkPromises(t, req, balance(t, req))
		req.Hardware.Memory -= MiB
		_, err = sizing.Balance(req)
		require.Error(t, err, "less than the least memory")
	})
	require.Greater(t, fitted, refused/10, "the generator must reach both outcomes")
	require.Greater(t, refused, fitted/10, "the generator must reach both outcomes")
}

func TestMoreMemoryNeverGivesLess(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		req := drawRequest(t)
		before, err := sizing.Balance(req)
		if err != nil {
			req.Hardware.Memory = refuse(t, req).LeastMemory
			before = balance(t, req)
		}
		req.Hardware.Memory += between(t, "more", 64*sizing.KiB, 64*GiB)
		checkNoLess(t, before, balance(t, req))
	})
}

// Random draws seldom land on a step, so this walks over every one in the usual range.
func TestEveryMiBUpTo16GiNeverGivesLess(t *testing.T) {
	for _, role := range sizing.Roles() {
		for _, cpu := range []int64{250, 3000, 6500, 64_000} {
			req := sizing.Request{Role: role, Hardware: sizing.Hardware{MilliCPU: cpu}}
			var before sizing.Result
			for req.Hardware.Memory = refuse(t, req).LeastMemory; req.Hardware.Memory <= 16*GiB; req.Hardware.Memory += MiB {
				after := balance(t, req)
				checkNoLess(t, before, after)
				before = after
			}
		}
	}
}

func checkNoLess(t require.TestingT, before, after sizing.Result) {
	if after.Heap < before.Heap || after.PeonHeap < before.PeonHeap || after.TaskSlots < before.TaskSlots {
		require.Failf(t, "more memory gave less",
			"%v: %v\n%v: %v", before.Hardware(), before.Values(), after.Hardware(), after.Values())
	}
}

func TestPinsAreKeptExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		req := drawRequest(t)
		req.Hardware.Memory = 16 * sizing.TiB
		r := balance(t, req)
		for _, typed := range [][2]int64{
			{req.Heap, r.Heap}, {req.DirectMemory, r.DirectMemory}, {int64(req.TaskSlots), int64(r.TaskSlots)},
		} {
			require.Contains(t, []int64{0, typed[1]}, typed[0])
		}
		for name, pinned := range req.Properties {
			for _, written := range []string{name, fork + name} {
				if got, derived := r.Properties[written]; derived {
					require.Equal(t, pinned, got, written)
				}
			}
		}
	})
}

func TestAResultCanBePinnedAsItIs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		req := drawUnpinned(t)
		req.Hardware.Memory = max(req.Hardware.Memory, leastMemory(t, req))
		derived := balance(t, req)

		req.JVMOptions, req.Properties = derived.JVMOptions, map[string]string{
			peonOptions: jsonList(t, derived.PeonJVMOptions...),
		}
		for name, value := range derived.Properties {
			req.Properties[name] = value
		}
		pinned := balance(t, req)
		require.Equal(t, derived.Properties, pinned.Properties)
		require.Equal(t, derived.Shares()[:2], pinned.Shares()[:2])
		for _, v := range pinned.Values() {
			require.True(t, v.Pinned, v.Name)
		}
	})
}

func TestAHeapGivenAsAPercentageFitsOrIsRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		req := drawUnpinned(t)
		percent := rapid.Int64Range(1, 80).Draw(t, "percent")
		req.JVMOptions = []string{fmt.Sprint("-XX:MaxRAMPercentage=", percent)}
		if _, err := sizing.Balance(req); err != nil {
			req.Hardware.Memory = refuse(t, req).LeastMemory
		}
		r := balance(t, req)
		checkPromises(t, req, r)
		require.InDelta(t, req.Hardware.Memory*percent/100, r.Heap, float64(MiB))
	})
}
