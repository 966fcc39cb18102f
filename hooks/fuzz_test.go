package hooks_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"druid-hooks.dev/druid-hooks/hooks"
	"druid-hooks.dev/druid-hooks/hooks/observe"
	"druid-hooks.dev/druid-hooks/test/fixture"
)

// FuzzSpec gives a running cluster any spec at all.
func FuzzSpec(f *testing.F) {
	for _, spec := range []string{
		"{version: 34.0.0}",
		"{version: 33.0.0, groups: {coordinator: {}, broker: {heap: 1e3, resources: {limits: {cpu: 0.5}}}, cold: {role: historical, volumes: {data: {size: 1Ti}, b: {ephemeral: true}}}}}",
		"{version: 33.0.0, zookeeper: {connect: 'zk:2181/a'}, " + postgres + ", " + s3 +
			", minReplicas: {broker: 3}, rules: {default: [{type: loadByPeriod, period: P1M}]}}",
		`{version: 33.0.0, jvmOptions: [-Xmx1g], properties: {a: [1]}, podTemplate: {spec: {containers: [{name: druid, env: [{name: A, $patch: delete}]}]}}}`,
		"{version: 33.0.0, stopped: true, jars: [{name: a.jar, image: b, path: /c}], configFiles: {a.xml: b}, zookeeper: {replicas: 5}}",
	} {
		f.Add(fixture.JSON(f, spec))
	}
	start := fixture.Running(f, "").Request
	f.Fuzz(func(t *testing.T, spec []byte) {
		if !json.Valid(spec) {
			return
		}
		request := start
		request.Parent = []byte(`{"apiVersion":"druid-hooks.dev/v1","kind":"DruidCluster",` +
			`"metadata":{"name":"wiki","namespace":"analytics","uid":"parent-1"},"spec":` + string(spec) + `}`)
		response, err := fixture.Hooks.Sync(&request, fixture.Epoch)
		require.NoError(t, err, "a spec is never a reason to give no answer")
		requireKept(t, &request, response, len(response.Faults) > 0)
	})
}

// FuzzRequest sends any body at all to each hook.
func FuzzRequest(f *testing.F) {
	growing := fixture.Running(f, "groups: {hot: null, router: null, middlemanager: null, cold: {replicas: 1}}")
	growing.Edit(coldSize("74Gi"))
	growing.UntilJob()
	body, err := json.Marshal(growing.Request)
	require.NoError(f, err)
	f.Add(body)
	f.Add([]byte(`{"parent":` + string(fixture.JSON(f, fixture.Tiered)) +
		`,"children":{"StatefulSet.apps/v1":{"wiki-cold":{"spec":{"replicas":2},"status":{"replicas":2}}}},"related":{}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		request, err := hooks.DecodeRequest(body)
		if err != nil {
			require.ErrorIs(t, err, hooks.ErrUnreadable)
			return
		}
		for _, request.Finalizing = range []bool{false, true} {
			if response, err := fixture.Hooks.Sync(request, fixture.Epoch); err != nil {
				require.ErrorIs(t, err, hooks.ErrUnreadable)
			} else {
				requireKept(t, request, response, len(response.Faults) > 0)
			}
		}
	})
}

// requireKept checks that an answer drops no StatefulSet that has pods, or else no child at all.
func requireKept(t *testing.T, request *hooks.Request, response *hooks.Response, all bool) {
	returned := map[[2]string]bool{}
	for _, data := range response.Children {
		var child observe.Object
		require.NoError(t, json.Unmarshal(data, &child))
		returned[[2]string{child.Kind, child.Name}] = true
	}
	world, err := observe.Read(response.Cluster.Namespace, request.Children, nil, fixture.Epoch)
	require.NoError(t, err)
	for _, child := range world.Children {
		if all || (child.Kind == "StatefulSet" && !world.StatefulSets[child.Name].Empty()) {
			require.True(t, returned[[2]string{child.Kind, child.Name}], "the answer drops the %s %s", child.Kind, child.Name)
		}
	}
}
