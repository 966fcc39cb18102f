package sizing_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"druid-hooks.dev/druid-hooks/sizing"
)

var (
	historical = pod(sizing.Historical, 8, 32*GiB)
	worker     = pod(sizing.MiddleManager, 8, 16*GiB)
)

func TestPins(t *testing.T) {
	for name, c := range map[string]struct {
		req  request
		want want
	}{
		"typed heap":                      {historical.heap(3 * GiB), want{"heap": 3 * GiB}},
		"the JVM's g is binary":           {historical.options("-Xmx3g"), want{"heap": 3 * GiB}},
		"MaxHeapSize":                     {historical.options("-XX:MaxHeapSize=3072M"), want{"heap": 3 * GiB}},
		"the launcher's -mx":              {historical.options("-mx3G"), want{"heap": 3 * GiB}},
		"the last heap option wins":       {historical.options("-Xmx9g", "-XX:MaxHeapSize=3g"), want{"heap": 3 * GiB}},
		"an overridden heap need not fit": {historical.options("-Xmx99g", "-Xmx3g"), want{"heap": 3 * GiB}},
		"two spellings that agree":        {historical.heap(3 * GiB).options("-Xmx3072m"), want{"heap": 3 * GiB}},
		"a percentage":                    {historical.options("-XX:MaxRAMPercentage=12.5"), want{"heap": 4 * GiB}},
		"a fraction":                      {historical.options("-XX:MaxRAMFraction=4"), want{"heap": 8 * GiB}},
		"a percentage of MaxRAM":          {historical.options("-XX:MaxRAM=4g", "-XX:MaxRAMPercentage=50"), want{"heap": 2 * GiB}},
		"-Xmx beats a later percentage":   {historical.options("-Xmx3g", "-XX:MaxRAMPercentage=50"), want{"heap": 3 * GiB}},
		"-Xms raises the heap":            {historical.options("-Xms6g"), want{"heap": 6 * GiB}},
		"-Xms does not lower the heap":    {historical.options("-Xms1g"), want{"heap": 4 * GiB}},
		"MinHeapSize raises the heap":     {historical.options("-XX:MinHeapSize=6g"), want{"heap": 6 * GiB}},
		"-Xms overrides MinHeapSize":      {historical.options("-XX:MinHeapSize=6g", "-Xms1g"), want{"heap": 4 * GiB}},
		"a cache is added to the heap":    {historical.with(cache, "2GiB"), want{"heap": 6 * GiB, "query cache": 2 * GiB}},
		"no cache":                        {historical.with(cache, "0"), want{"heap": 4 * GiB, "query cache": 0}},
		"the processor count": {historical.options("-XX:ActiveProcessorCount=2"),
			want{"processors": 2, "processing threads": 7}},

		"buffers shrink into direct memory": {
			historical.direct(1032 * MiB), want{"buffer size": 100 * MiB, "processing threads": 7},
		},
		"threads give way after buffers": {
			historical.options("-XX:MaxDirectMemorySize=182m"), want{"buffer size": 25 * MiB, "processing threads": 3},
		},
		"threads give way to a buffer": {historical.direct(5*GiB).with(buffer, "1GiB"), want{"processing threads": 2}},
		"exactly Druid's own check":    {historical.direct(1000*MiB).with(buffer, "100MiB", threads, "7"), want{"merge buffers": 2}},
		"Druid's g is decimal":         {historical.with(buffer, "1g"), want{"buffer size": 1e9, "direct memory": (9537 + 32) * MiB}},
		"2g is a legal buffer":         {pod(sizing.Broker, 1, 32*GiB).with(buffer, "2g"), want{"buffer size": 2e9}},
		"merge buffers follow the threads": {
			historical.with(threads, "16"), want{"merge buffers": 4, "direct memory": (21*500 + 32) * MiB},
		},
		"-D pins a property":    {historical.options("-D" + threads + "=3"), want{"processing threads": 3}},
		"-D beats the property": {historical.options("-D"+threads+"=3").with(threads, "5"), want{"processing threads": 3}},
		"another role's property is idle": {
			pod(sizing.Router, 1, GiB).with(buffer, "${env:B}", capacity, "900"), want{"HTTP threads": 40},
		},

		"typed slots": {worker.slots(2), want{"task slots": 2, "peon processing threads": 2, "peon processors": 4}},
		"capacity":    {worker.with(capacity, "12"), want{"task slots": 12}},
		"-Xmx is the MiddleManager's own": {
			pod(sizing.MiddleManager, 8, 15*GiB).options("-Xmx3g"), want{"heap": 3 * GiB, "peon heap": GiB, "task slots": 6},
		},
		"slots follow a peon's heap": {
			worker.with(peonOptions, `["-server", "-Xmx4g"]`), want{"peon heap": 4 * GiB, "task slots": 3},
		},
		"javaOpts":                     {worker.with(peonLine, " -Dx=\"a -Xmx9g\"\t-Xmx2g  -Dy=\"b -Xmx9g\""), want{"peon heap": 2 * GiB}},
		"javaOptsArray beats javaOpts": {worker.with(peonLine, "-Xmx2g", peonOptions, `["-Xmx3g"]`), want{"peon heap": 3 * GiB}},
		"a peon's direct memory": {
			worker.with(peonOptions, `["-XX:MaxDirectMemorySize=232m"]`), want{"peon buffer size": 50 * MiB},
		},
		"a peon's percentage is the pod's": {worker.with(peonOptions, `["-XX:MaxRAMPercentage=25"]`), want{"peon heap": 4 * GiB}},
		"a fork property":                  {worker.with(fork+buffer, "200MiB"), want{"peon direct memory": 832 * MiB}},
		"peons inherit a property":         {worker.with(buffer, "200MiB"), want{"peon buffer size": 200 * MiB}},
		"peons inherit -D":                 {worker.options("-D" + httpThreads + "=90"), want{"HTTP threads": 90, "peon HTTP threads": 90}},
		"a fork property beats inheriting": {
			worker.with(buffer, "1GiB", fork+buffer, "50MiB"), want{"peon buffer size": 50 * MiB},
		},
		"-D in a peon's options": {worker.with(peonOptions, `["-D`+threads+`=3"]`), want{"peon processing threads": 3}},
		"inheriting beats a peon's -D": {
			worker.with(peonOptions, `["-D`+threads+`=3"]`, threads, "4"), want{"peon processing threads": 4},
		},
	} {
		t.Run(name, func(t *testing.T) { checkValues(t, c.req, c.want) })
	}
}

func TestEveryRoleBalancesAroundAHeap(t *testing.T) {
	for _, role := range sizing.Roles() {
		result := checkValues(t, pod(role, 2, 6*GiB).options("-Xmx3g"), want{"heap": 3 * GiB})
		assert.Equal(t, sizing.Value{Name: "heap", Setting: "-Xmx", Amount: 3 * GiB, Unit: sizing.Bytes, Pinned: true,
			Reason: "pinned by -Xmx3g in jvmOptions"}, result.Values()[0], role)
		assert.False(t, result.Values()[1].Pinned, role)
	}
}

func TestJVMOptions(t *testing.T) {
	const rest = " -XX:MaxDirectMemorySize=128m -XX:ActiveProcessorCount=2"
	router := pod(sizing.Router, 1.5, 16*GiB)
	for name, c := range map[string]struct {
		req  request
		want string
	}{
		"G1 for a large heap":     {router, "-Xms4096m -Xmx4096m" + rest + " -XX:+UseG1GC"},
		"serial for a small heap": {router.heap(512 * MiB), "-Xms512m -Xmx512m" + rest + " -XX:+UseSerialGC"},
		"an odd size stays exact": {router.heap(1e9), "-Xms1000000000 -Xmx1000000000" + rest + " -XX:+UseG1GC"},
		"the user's collector":    {router.options("-XX:+UseZGC"), "-Xms4096m -Xmx4096m" + rest},
		"a collector replaced":    {router.options("-XX:+UseG1GC", "-XX:-UseG1GC", "-XX:+UseZGC"), "-Xms4096m -Xmx4096m" + rest},
		"G1 turned off":           {router.options("-XX:-UseG1GC"), "-Xms4096m -Xmx4096m" + rest + " -XX:+UseSerialGC"},
		"serial turned off":       {router.heap(512 * MiB).options("-XX:-UseSerialGC"), "-Xms512m -Xmx512m" + rest + " -XX:+UseG1GC"},
		// -Xms also sets the minimum heap, which must not exceed the initial one.
		"a smaller initial heap": {router.options("-XX:InitialHeapSize=1g"), "-Xms1024m -Xmx4096m" + rest + " -XX:+UseG1GC"},
		"an initial percentage": {
			router.options("-XX:InitialRAMPercentage=12.5"), "-Xms2048m -Xmx4096m" + rest + " -XX:+UseG1GC",
		},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, strings.Join(balance(t, c.req).JVMOptions, " ")) })
	}
}

func TestPeonOptionsRepeatThoseThatComeBeforeThem(t *testing.T) {
	result := balance(t, worker.with(peonLine, "-Xms1g -Xmx2g -XX:MaxDirectMemorySize=1g -XX:+UseParallelGC"))
	assert.Equal(t, []string{"-Xms1024m", "-Xmx2048m", "-XX:MaxDirectMemorySize=1024m", "-XX:ActiveProcessorCount=1"},
		result.PeonJVMOptions)
}

func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct {
		req                 request
		field, key, message string
		memoryHelps         bool
	}{
		"too small without pins":     {pod(sizing.Broker, 1, 256*MiB), "resources", "", "heap 256Mi + direct memory 132Mi", true},
		"too small even without pin": {pod(sizing.Broker, 1, 256*MiB).heap(GiB), "resources", "", "or lower heap", true},
		"a typed heap":               {historical.heap(30 * GiB), "heap", "", "+ page cache", true},
		"a heap option":              {historical.options("-Xmx40g"), "jvmOptions", "-Xmx40g", "heap 40Gi", true},
		"an initial heap":            {historical.options("-Xms40g"), "jvmOptions", "-Xms40g", "heap 40Gi", true},
		"the larger of two pins":     {historical.heap(8 * GiB).direct(25 * GiB), "directMemory", "", "direct memory 25Gi", true},
		"too many slots":             {worker.slots(40), "taskSlots", "", "40 peons × (", true},
		"a peon's heap": {
			worker.with(peonOptions, `["-Xmx16g"]`), "properties", peonOptions, "lower -Xmx16g in " + peonOptions, true,
		},
		"an inherited buffer": {
			pod(sizing.MiddleManager, 1, 2*GiB).with(buffer, "1GiB"), "properties", buffer, "their own " + fork + buffer, true,
		},
		"all of the memory": {
			historical.options("-XX:MaxRAMPercentage=100"), "jvmOptions", "-XX:MaxRAMPercentage=100", "; lower -XX:Max", false,
		},
		"a tiny percentage": {
			historical.options("-XX:MaxRAMPercentage=0.1"), "jvmOptions", "-XX:MaxRAMPercentage=0.1", "at least 64000Mi", true,
		},

		"Druid's check at start": {historical.direct(GiB).with(buffer, "500MiB", threads, "7"), "directMemory", "",
			"(7 processing + 2 merge + 1) buffers × 500Mi = 5000Mi; raise it to at least 5000Mi", false},
		"a peon's check at start": {
			worker.with(peonLine, "-XX:MaxDirectMemorySize=64m"), "properties", peonLine, "× 25Mi = 100Mi", false,
		},
		"a 2GiB buffer": {historical.with(buffer, "2GiB"), "properties", buffer, "must stay below 2Gi", false},
		"two heaps": {
			historical.heap(2e9).options("-Xmx2g"), "heap", "", "heap is 1907.3Mi, but -Xmx2g in jvmOptions gives 2Gi", false,
		},
		"two direct memories": {
			historical.direct(GiB).options("-XX:MaxDirectMemorySize=2g"), "directMemory", "", "remove one of the two", false,
		},
		"two capacities": {
			worker.slots(2).with(capacity, "3"), "taskSlots", "",
			"taskSlots is 2, but " + capacity + " in properties gives 3", false,
		},
		"-Xms above -Xmx": {
			historical.options("-Xms4g", "-Xmx3g"), "jvmOptions", "-Xms4g", "at least 4Gi, but -Xmx3g gives 3Gi", false,
		},
		"minimum above initial": {
			historical.options("-Xms1g", "-XX:MinHeapSize=2g"), "jvmOptions", "-XX:MinHeapSize=2g", "is above -Xms1g", false,
		},
		"a cache above the heap": {
			historical.heap(GiB).with(cache, "1GiB"), "properties", cache, "needs a heap of at least 1088Mi", false,
		},
		"rows above the heap": {
			pod(sizing.Indexer, 2, 8*GiB).heap(GiB).with(ingestion, "600000000"), "properties", ingestion, "but heap gives 1Gi",
			false,
		},
		"slots above the heap": {pod(sizing.Indexer, 2, 8*GiB).heap(GiB).slots(20), "taskSlots", "", "1280Mi in all", false},
		"two collectors": {
			historical.options("-XX:+UseG1GC", "-XX:+UseZGC"), "jvmOptions", "-XX:+UseZGC", "two garbage collectors", false,
		},
		"slots without tasks": {historical.slots(2), "taskSlots", "", "runs no tasks", false},

		"a variable":            {historical.with(buffer, "${env:B}"), "properties", buffer, "refers to a variable", false},
		"Kubernetes' unit":      {historical.options("-Xmx2Gi"), "jvmOptions", "-Xmx2Gi", `cannot read "2Gi"`, false},
		"malformed, overridden": {historical.options("-Xmx2Gi", "-Xmx1g"), "jvmOptions", "-Xmx2Gi", `cannot read "2Gi"`, false},
		"no share at all": {
			historical.options("-XX:MaxRAMPercentage=0"), "jvmOptions", "-XX:MaxRAMPercentage=0",
			"gives 0%, which is below 0.001%", false,
		},
		"two options in one": {historical.options("-Xms1g -Xmx2g"), "jvmOptions", "-Xms1g -Xmx2g", "one option per item", false},
		"a forgotten unit":   {historical.options("-Xmx2048"), "jvmOptions", "-Xmx2048", "gives 2Ki, which is below 64Mi", false},
		"MB":                 {historical.with(buffer, "500MB"), "properties", buffer, "such as 500MiB", false},
		"an empty value":     {historical.with(threads, ""), "properties", threads, `cannot read ""`, false},
		"no threads":         {historical.options("-D" + threads + "=0"), "jvmOptions", "-D" + threads + "=0", "below 1", false},
		"a million threads":  {historical.with(threads, "1000000"), "properties", threads, "above 10000", false},
		"a negative heap":    {historical.heap(-1), "heap", "", "below 64Mi", false},
		"negative slots":     {worker.slots(-1), "taskSlots", "", "below 1", false},
		"a list that is not": {
			worker.with(peonOptions, "-Xmx2g"), "properties", peonOptions, "not a JSON list of strings", false,
		},
		"a list replaced by -D": {
			worker.options("-D" + peonOptions + "=[]"), "jvmOptions", "-D" + peonOptions + "=[]", "set it in properties", false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			refusal := refuse(t, c.req)
			assert.Equal(t, c.field, refusal.Field)
			assert.Equal(t, c.key, refusal.Key)
			assert.ErrorContains(t, refusal, c.message)
			assert.Equal(t, c.memoryHelps, refusal.LeastMemory > 0)
		})
	}
}

func FuzzBalance(f *testing.F) {
	f.Add(uint8(4), int64(8000), 32*GiB, int64(0), 0, "-Xmx3g\n-XX:+UseZGC", buffer, "500MiB")
	f.Add(uint8(5), int64(250), 64*sizing.TiB, int64(0), 10_000, "-Xms64t", peonOptions,
		`["-Xmx64t","-XX:MaxDirectMemorySize=64t"]`)
	f.Add(uint8(5), int64(4000), 8*GiB, GiB, 0, "-XX:MaxRAMPercentage=1e1", peonLine, `-Xmx1g "`)
	f.Add(uint8(6), int64(1), int64(1), int64(-1), -1, "-Xmx"+strings.Repeat("9", 5000), ingestion, "64TiB")
	f.Fuzz(func(t *testing.T, role uint8, cpu, memory, heap int64, slots int, options, name, value string) {
		req := sizing.Request{
			Role: sizing.Roles()[int(role)%len(sizing.Roles())], Hardware: sizing.Hardware{MilliCPU: cpu, Memory: memory},
			Heap: heap, TaskSlots: slots, JVMOptions: strings.Split(options, "\n"), Properties: map[string]string{name: value},
		}
		result, err := sizing.Balance(req)
		var refusal *sizing.Refusal
		if !errors.As(err, &refusal) {
			require.NoError(t, err)
			checkPromises(t, req, result)
			return
		}
		require.NotEmpty(t, refusal.Remedy)
		require.Less(t, len(refusal.Error()), 1500)
		if refusal.LeastMemory > 0 {
			req.Hardware.Memory = refusal.LeastMemory
			checkPromises(t, req, balance(t, req))
		}
	})
}
