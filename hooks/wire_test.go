package hooks_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"druid-hooks.dev/druid-hooks/hooks"
	"druid-hooks.dev/druid-hooks/hooks/api"
)

func TestEncodeWritesWhatEncodingJSONWould(t *testing.T) {
	children := []json.RawMessage{[]byte(`{"children":[]}`), []byte(`{"kind":"Job"}`)}
	for name, response := range map[string]*hooks.Response{
		"no child":                              {Children: children[:0]},
		"one child":                             {Children: children[:1], Finalized: true},
		"two, and a status that quotes the key": {Children: children, ResyncAfterSeconds: 5, Status: api.Status{Pods: `"children":[`}},
	} {
		t.Run(name, func(t *testing.T) {
			want, err := json.Marshal(response)
			require.NoError(t, err)
			got, err := hooks.Encode(response)
			require.NoError(t, err)
			assert.Equal(t, string(want), string(got))
		})
	}
}
