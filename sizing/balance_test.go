package sizing_test

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"druid-hooks.dev/druid-hooks/sizing"
)

const (
	MiB = sizing.MiB
	GiB = sizing.GiB

	threads      = "druid.processing.numThreads"
	mergeBuffers = "druid.processing.numMergeBuffers"
	buffer       = "druid.processing.buffer.sizeBytes"
	httpThreads  = "druid.server.http.numThreads"
	connections  = "druid.broker.http.numConnections"
	cache        = "druid.cache.sizeInBytes"
	capacity     = "druid.worker.capacity"
	ingestion    = "druid.worker.globalIngestionHeapLimitBytes"
	peonLine     = "druid.indexer.runner.javaOpts"
	peonOptions  = "druid.indexer.runner.javaOptsArray"
	fork         = "druid.indexer.fork.property."
)

// request shows only what differs: see with.
type request sizing.Request

func pod(role sizing.Role, cores float64, memory int64) request {
	return request{Role: role, Hardware: sizing.Hardware{MilliCPU: int64(cores * 1000), Memory: memory}}
}

func (r request) options(options ...string) request { r.JVMOptions = options; return r }
func (r request) heap(n int64) request              { r.Heap = n; return r }
func (r request) direct(n int64) request            { r.DirectMemory = n; return r }
func (r request) slots(n int) request               { r.TaskSlots = n; return r }

// with sets properties, from names and values in turn.
func (r request) with(pairs ...string) request {
	r.Properties = map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		r.Properties[pairs[i]] = pairs[i+1]
	}
	return r
}

func balance[R request | sizing.Request](t require.TestingT, req R) sizing.Result {
	result, err := sizing.Balance(sizing.Request(req))
	require.NoError(t, err)
	return result
}

func refuse[R request | sizing.Request](t require.TestingT, req R) *sizing.Refusal {
	_, err := sizing.Balance(sizing.Request(req))
	var refusal *sizing.Refusal
	require.ErrorAs(t, err, &refusal)
	return refusal
}

func leastMemory[R request | sizing.Request](t require.TestingT, req R) int64 {
	empty := sizing.Request(req)
	empty.Hardware.Memory = 0
	return refuse(t, empty).LeastMemory
}

func jsonList(t require.TestingT, items ...string) string {
	text, err := json.Marshal(append([]string{}, items...))
	require.NoError(t, err)
	return string(text)
}

// want maps the names of values to their amounts.
type want map[string]int64

func checkValues(t *testing.T, req request, expected want) sizing.Result {
	t.Helper()
	result := balance(t, req)
	checkPromises(t, sizing.Request(req), result)
	got := want{}
	for _, v := range result.Values() {
		assert.NotEmpty(t, v.Reason, v.Name)
		if _, asked := expected[v.Name]; asked {
			got[v.Name] = v.Amount
		}
	}
	assert.Equal(t, expected, got)
	return result
}

func TestDerivedValues(t *testing.T) {
	for name, c := range map[string]struct {
		req  request
		want want
	}{
		"a Historical with room follows the tuning guide": {pod(sizing.Historical, 16, 122*GiB), want{
			"heap": 8 * GiB, "processing threads": 15, "merge buffers": 3, "buffer size": 500 * MiB,
			"direct memory": (19*500 + 32) * MiB, "HTTP threads": 70, "query cache": 819 * MiB, "processors": 16}},
		"a Historical's heap stops at 24Gi": {pod(sizing.Historical, 256, 2048*GiB), want{
			"heap": 24 * GiB, "processing threads": 255, "merge buffers": 63, "query cache": GiB, "HTTP threads": 304}},
		"a quarter of a core still runs a thread": {pod(sizing.Historical, 0.25, 8*GiB), want{
			"heap": GiB, "processing threads": 1, "merge buffers": 2, "processors": 1}},
		"a fraction counts in the heap and rounds up in the threads": {pod(sizing.Historical, 2.5, 16*GiB), want{
			"heap": 1280 * MiB, "processing threads": 2, "processors": 3}},
		"a Broker's merge buffers follow its cores": {pod(sizing.Broker, 8, 64*GiB), want{
			"heap": 30 * GiB, "processing threads": 1, "merge buffers": 4, "buffer size": 500 * MiB,
			"HTTP connections": 20, "HTTP threads": 40, "queued bytes": 307 * MiB}},
		"a Router can use every thread on one Broker": {pod(sizing.Router, 1, 8*GiB), want{
			"heap": 4 * GiB, "direct memory": 128 * MiB, "HTTP threads": 40, "HTTP connections": 40}},
		"a Coordinator keeps compressed pointers": {pod(sizing.Coordinator, 4, 64*GiB), want{"heap": 30 * GiB}},
		"memory limits the slots of full-size peons": {pod(sizing.MiddleManager, 16, 9*GiB), want{
			"task slots": 4, "peon heap": GiB, "peon buffer size": 100 * MiB, "peon processing threads": 1,
			"peon merge buffers": 2, "peon HTTP threads": 70, "peon processors": 1}},
		"cores limit the slots, and the peons grow": {pod(sizing.MiddleManager, 4, 64*GiB), want{
			"task slots": 4, "heap": 128 * MiB, "peon heap": 4 * GiB}},
		"half a core has two slots": {pod(sizing.MiddleManager, 0.5, 8*GiB), want{"task slots": 2}},
		"an Indexer has a slot a core": {pod(sizing.Indexer, 8, 64*GiB), want{
			"task slots": 8, "processing threads": 7, "buffer size": 100 * MiB, "heap": 30 * GiB, "ingestion limit": 5 * GiB}},
		"an Indexer's heap limits its slots": {pod(sizing.Indexer, 8, 64*GiB).heap(3 * GiB), want{"task slots": 3}},
	} {
		t.Run(name, func(t *testing.T) { checkValues(t, c.req, c.want) })
	}
}

func TestTheSmallestPodOfEachRole(t *testing.T) {
	for role, expected := range map[sizing.Role]want{
		sizing.Coordinator:   {"heap": 256 * MiB, "direct memory": 64 * MiB},
		sizing.Router:        {"heap": 128 * MiB, "direct memory": 64 * MiB},
		sizing.Broker:        {"heap": 256 * MiB, "merge buffers": 2, "buffer size": 25 * MiB},
		sizing.Historical:    {"heap": 256 * MiB, "processing threads": 1, "buffer size": 25 * MiB},
		sizing.MiddleManager: {"task slots": 1, "peon heap": 256 * MiB, "peon buffer size": 25 * MiB},
		sizing.Indexer:       {"task slots": 1, "heap": 256 * MiB, "processing threads": 1},
	} {
		t.Run(string(role), func(t *testing.T) {
			checkValues(t, pod(role, 16, leastMemory(t, pod(role, 16, 0))), expected)
		})
	}
}

func TestHardwareThatCannotBeSized(t *testing.T) {
	for name, c := range map[string]struct {
		req     request
		message string
	}{
		"unknown role":    {pod("peon", 1, GiB), `role: "peon" is not a role; use one of [coordinator overlord`},
		"no CPU":          {pod(sizing.Broker, 0, GiB), "resources: 0 cores cannot be sized"},
		"too many cores":  {pod(sizing.Broker, 5000, GiB), "at most 4096 cores"},
		"negative memory": {pod(sizing.Broker, 1, -1), "resources: -1 of memory cannot be sized"},
		"endless memory":  {pod(sizing.Broker, 1, math.MaxInt64), "at most 64Ti of memory"},
	} {
		t.Run(name, func(t *testing.T) { assert.ErrorContains(t, refuse(t, c.req), c.message) })
	}
}

func TestARefusalsArithmeticAddsUp(t *testing.T) {
	refusal := refuse(t, pod(sizing.MiddleManager, 4, 4*GiB).slots(3).with(peonOptions, `["-Xmx1500m"]`))
	var own, peon, total int64
	_, err := fmt.Sscanf(refusal.Problem,
		"4Gi of memory is too little for this middlemanager: heap 112Mi + direct memory 64Mi + JVM overhead %dMi"+
			" + 3 peons × (heap 1500Mi + direct memory 132Mi [4 buffers × 25Mi + 32Mi] + JVM overhead %dMi) = %dMi", &own, &peon, &total)
	require.NoError(t, err, refusal.Problem)
	assert.Equal(t, 112+64+own+3*(1500+132+peon), total)
	assert.Equal(t, total*MiB, refusal.LeastMemory)
}

func TestTheZeroResultExplainsNothing(t *testing.T) {
	assert.Empty(t, sizing.Result{}.Values())
	assert.Empty(t, sizing.Result{}.Shares())
	assert.Zero(t, sizing.Result{}.Hardware())
	assert.Empty(t, sizing.Warnings([]sizing.Group{{Name: "refused", Role: sizing.Broker, Replicas: 1}}))
}

func BenchmarkBalance(b *testing.B) {
	for name, req := range map[string]request{
		"historical":    pod(sizing.Historical, 8, 32*GiB),
		"middlemanager": pod(sizing.MiddleManager, 8, 32*GiB),
		"pinned": pod(sizing.MiddleManager, 8, 32*GiB).options("-Xmx256m",
			"-Dx=y").with(peonOptions, `["-Xmx2g"]`, buffer, "200MiB"),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := sizing.Balance(sizing.Request(req)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
