package install

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	"sigs.k8s.io/yaml"

	"druid-hooks.dev/druid-hooks/hooks"
)

// health runs the check as Argo CD does: with the object in obj, and no string library.
func health(t *testing.T, status string) (verdict, message string) {
	var patch struct{ Data map[string]string }
	require.NoError(t, yaml.UnmarshalStrict(read(t, "manifests/argocd/argocd-cm.yaml"), &patch))
	var object any
	require.NoError(t, yaml.Unmarshal([]byte("{metadata: {generation: 2}, status: "+status+"}"), &object))

	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", toLua(state, object))
	require.NoError(t, state.DoString(patch.Data["resource.customizations.health.druid-hooks.dev_DruidCluster"]))
	result := state.Get(-1)
	return state.GetField(result, "status").String(), state.GetField(result, "message").String()
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case float64:
		return lua.LNumber(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
	default:
		return lua.LNil
	}
	return table
}

// firstStatus is the hook's own answer to a new cluster, as Metacontroller would store it.
func firstStatus(t *testing.T, spec string) string {
	parent, err := yaml.YAMLToJSON([]byte("{apiVersion: druid-hooks.dev/v1, kind: DruidCluster, metadata: {name: wiki, generation: 2}, spec: " + spec + "}"))
	require.NoError(t, err)
	response, err := hooks.Hooks{Image: "druid-hooks:test"}.Sync(&hooks.Request{Parent: parent}, time.Now())
	require.NoError(t, err)
	response.Status.ObservedGeneration = 2
	status, err := json.Marshal(response.Status)
	require.NoError(t, err)
	return string(status)
}

func TestTheArgoCDHealthCheck(t *testing.T) {
	const ready = `{type: Ready, status: "True", message: every pod is ready}`
	for name, test := range map[string]struct{ status, verdict, message string }{
		"no status":     {"null", "Progressing", "waiting for druid-hooks"},
		"an old status": {"{observedGeneration: 1, conditions: [" + ready + "]}", "Progressing", "waiting for druid-hooks"},
		"starting":      {firstStatus(t, "{version: 33.0.0}"), "Progressing", "broker"},
		"a bad spec":    {firstStatus(t, "{version: latest}"), "Degraded", "spec.version"},
		"paused":        {firstStatus(t, "{version: 33.0.0, paused: true}"), "Suspended", "spec.paused"},
		"stopped": {`{observedGeneration: 2, conditions: [{type: Ready, status: "False", reason: Stopped, message: no pods run}]}`,
			"Suspended", "no pods run"},
		"at rest": {"{observedGeneration: 2, conditions: [" + ready + "]}", "Healthy", "every pod is ready"},
		"growing": {"{observedGeneration: 2, conditions: [" + ready + `, {type: Reconciling, status: "True", message: growing}]}`,
			"Progressing", "growing"},
		"a refusal": {"{observedGeneration: 2, conditions: [" + ready + `, {type: Stalled, status: "True", message: cannot shrink}]}`,
			"Degraded", "cannot shrink"},
	} {
		verdict, message := health(t, test.status)
		assert.Equal(t, test.verdict, verdict, name)
		assert.Contains(t, message, test.message, name)
	}
}
