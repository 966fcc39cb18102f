package policy_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"druid-hooks.dev/druid-hooks/hooks/policy"
)

func TestTheManualExplainsEveryGate(t *testing.T) {
	manual, err := os.ReadFile("../../docs/troubleshooting.md")
	require.NoError(t, err)
	sources, err := filepath.Glob("*.go")
	require.NoError(t, err)
	var gates []string
	for _, path := range sources {
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		for _, match := range regexp.MustCompile(`GateName\{(?:Name: )?"(\w+)"`).FindAllSubmatch(source, -1) {
			gates = append(gates, string(match[1]))
		}
	}
	require.Contains(t, gates, policy.GateWaitingForTurn.Name)
	for _, gate := range gates {
		assert.True(t, strings.Contains(string(manual), "`"+gate+"`"), "docs/troubleshooting.md does not explain the gate %s", gate)
	}
}
