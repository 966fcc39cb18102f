// Package benchmarks measures the hook on a request taken from a real API server. See docs/performance.md.
package benchmarks

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"druid-hooks.dev/druid-hooks/hooks"
	"druid-hooks.dev/druid-hooks/hooks/observe"
	"druid-hooks.dev/druid-hooks/test/harness"
)

// tenGroups has 100 claims.
const tenGroups = `
apiVersion: druid-hooks.dev/v1
kind: DruidCluster
metadata: {name: wiki}
spec:
  version: 33.0.0
  zookeeper: {connect: "zk:2181/wiki"}
  metadataStore: {postgresql: {host: pg, user: druid, passwordFrom: {secretKeyRef: {name: pg, key: password}}}}
  deepStorage: {s3: {bucket: segments, region: eu-west-1}}
  groups:
    coordinator: {}
    broker: {replicas: 2}
    router: {}
    middlemanager: {replicas: 4}
    a: {role: historical, replicas: 16}
    b: {role: historical, replicas: 16}
    c: {role: historical, replicas: 16}
    d: {role: historical, replicas: 16}
    e: {role: historical, replicas: 16}
    f: {role: historical, replicas: 16}
`

var captured []byte

// steadyRequest is what Metacontroller sends for that cluster at rest, managed fields and all.
// BENCH_REQUEST names a file in which to keep it between runs, for profiling.
func steadyRequest(b *testing.B) []byte {
	path := os.Getenv("BENCH_REQUEST")
	if kept, err := os.ReadFile(path); err == nil {
		return kept
	}
	if captured == nil {
		captured = capture(b)
	}
	if path != "" {
		require.NoError(b, os.WriteFile(path, captured, 0o600))
	}
	return captured
}

func capture(b *testing.B) []byte {
	env, err := harness.Start(b.Context(), harness.Options{})
	require.NoError(b, err)
	defer env.Stop()
	ns, err := env.NewNamespace(b.Context(), "bench")
	require.NoError(b, err)
	require.NoError(b, ns.Apply(b.Context(), tenGroups))
	require.NoError(b, ns.WaitReady(b.Context(), "wiki"))
	list := func(args ...string) observe.Objects {
		output, err := env.Kubectl(b.Context(), append([]string{"get", "-n", ns.Name, "-o", "json", "--show-managed-fields"}, args...)...)
		require.NoError(b, err)
		var found struct{ Items []json.RawMessage }
		require.NoError(b, json.Unmarshal([]byte(output), &found))
		objects := observe.Objects{}
		for _, item := range found.Items {
			var object observe.Object
			require.NoError(b, json.Unmarshal(item, &object))
			kind := object.Kind + "." + object.APIVersion
			if objects[kind] == nil {
				objects[kind] = map[string]json.RawMessage{}
			}
			objects[kind][strings.TrimPrefix(object.Namespace+"/"+object.Name, "/")] = item
		}
		return objects
	}
	const childKinds = "statefulsets,deployments,services,configmaps,serviceaccounts,poddisruptionbudgets," +
		"networkpolicies,roles,rolebindings,jobs"
	return encode(b, hooks.Request{
		Parent:   list("druidclusters")["DruidCluster.druid-hooks.dev/v1"][ns.Name+"/wiki"],
		Children: list(childKinds, "-l", "controller-uid"),
		Related:  list("persistentvolumeclaims,statefulsets,storageclasses,services"),
	})
}

func encode(b *testing.B, request hooks.Request) []byte {
	body, err := json.Marshal(request)
	require.NoError(b, err)
	return body
}

// withTenTimesTheClaims adds claims of higher ordinals, as a scale-in would leave them.
func withTenTimesTheClaims(b *testing.B, body []byte) []byte {
	request, err := hooks.DecodeRequest(body)
	require.NoError(b, err)
	claims := request.Related["PersistentVolumeClaim.v1"]
	require.Len(b, claims, 100)
	for key, claim := range maps.Clone(claims) {
		_, name, _ := strings.Cut(key, "/")
		dash := strings.LastIndexByte(name, '-') + 1
		for hundreds := 1; hundreds < 10; hundreds++ {
			renamed := fmt.Sprintf("%s%d%02s", name[:dash], hundreds, name[dash:])
			claims[strings.Replace(key, name, renamed, 1)] = json.RawMessage(strings.ReplaceAll(string(claim), `"`+name+`"`,
				`"`+renamed+`"`))
		}
	}
	return encode(b, *request)
}
