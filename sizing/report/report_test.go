package report

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"druid-hooks.dev/druid-hooks/sizing"
)

func cluster(t *testing.T, name string) Cluster {
	group := func(name string, role sizing.Role, replicas int, options ...string) sizing.Group {
		result, err := sizing.Balance(sizing.Request{
			Role: role, Hardware: sizing.Hardware{MilliCPU: 2500, Memory: 16 * sizing.GiB}, JVMOptions: options,
		})
		require.NoError(t, err)
		return sizing.Group{Name: name, Role: role, Replicas: replicas, Result: result}
	}
	return Cluster{
		Name:     name,
		Groups:   []sizing.Group{group("hot", sizing.Historical, 2, "-Xmx4g"), group("middlemanager", sizing.MiddleManager, 1)},
		Warnings: []string{"mind the gap"},
	}
}

func TestText(t *testing.T) {
	var out strings.Builder
	require.NoError(t, Text(&out, []Cluster{cluster(t, "events")}))
	for _, line := range []string{
		`Cluster events: 3 Druid pods with 7.5 CPU, 48Gi in all`,
		`hot \(historical\): 2 pods of 2.5 CPU, 16Gi`,
		`  \[H{16}D+O+~+\]`,
		`  H heap +4Gi +25%`,
		`  heap +4Gi +pinned by -Xmx4g in jvmOptions`,
		`middlemanager: 1 pod of 2.5 CPU, 16Gi`,
		`  \[H+D+O+h{30,32}d+o+\.+\]`,
		`  task slots +2 +one a core, at least 2`,
		`  Peon options: -Xms4096m -Xmx4096m .*`,
		`Warning: mind the gap`,
	} {
		assert.Regexp(t, "(?m)^"+line+"$", out.String())
	}
}

func TestBar(t *testing.T) {
	shares := func(heap, direct, free int64) []sizing.Share {
		return []sizing.Share{
			{
				Kind: sizing.ShareHeap, Bytes: heap,
			}, {Kind: sizing.ShareDirect, Bytes: direct}, {Kind: sizing.ShareFree, Bytes: free},
		}
	}
	for want, shares := range map[string][]sizing.Share{
		"HHHHHDDD..": shares(50, 30, 20),
		"HHHDDDD...": shares(1, 1, 1),
		"HD........": shares(1, 1, 64*sizing.TiB),
		"HHHHHHHHHD": shares(1000, 1, 1),
		"          ": nil,
	} {
		assert.Equal(t, want, bar(shares, 10))
	}
}

func TestJSON(t *testing.T) {
	var out strings.Builder
	require.NoError(t, JSON(&out, []Cluster{cluster(t, "a"), cluster(t, "b")}))
	var doc struct {
		Groups   []map[string]json.RawMessage
		Warnings []string
	}
	require.NoError(t, json.Unmarshal([]byte(out.String()), &doc))
	require.Len(t, doc.Groups, 4)
	assert.Equal(t, []string{"cluster a: mind the gap", "cluster b: mind the gap"}, doc.Warnings)

	hot, worker := doc.Groups[0], doc.Groups[3]
	for key, want := range map[string]string{
		"cluster": `"a"`, "name": `"hot"`, "role": `"historical"`, "replicas": "2", "milliCPU": "2500", "memory": "17179869184",
		"heap": "4294967296",
	} {
		assert.Equal(t, want, string(hot[key]), key)
	}
	for key, want := range map[string]string{
		"values":     `{"name":"heap","setting":"-Xmx","value":4294967296,"unit":"bytes","pinned":true,"reason":"pinned by -Xmx4g in jvmOptions"}`,
		"shares":     `{"name":"heap","bytes":4294967296}`,
		"jvmOptions": `"-Xms4096m"`,
	} {
		var items []json.RawMessage
		require.NoError(t, json.Unmarshal(hot[key], &items))
		assert.JSONEq(t, want, string(items[0]))
	}
	assert.NotContains(t, hot, "peonHeap")
	assert.Equal(t, "4294967296", string(worker["peonHeap"]))
	assert.Equal(t, "2", string(worker["taskSlots"]))
}

func TestJSONHasListsRatherThanNull(t *testing.T) {
	var out strings.Builder
	require.NoError(t, JSON(&out, nil))
	assert.JSONEq(t, `{"groups":[],"warnings":[]}`, out.String())
}

var errFull = errors.New("disk full")

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestAFailedWriteIsReported(t *testing.T) {
	assert.ErrorIs(t, Text(fullDisk{}, []Cluster{cluster(t, "a")}), errFull)
	assert.ErrorIs(t, JSON(fullDisk{}, []Cluster{cluster(t, "a")}), errFull)
}
