//go:build druid

package workload

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"druid-hooks.dev/druid-hooks/test/harness"
	"druid-hooks.dev/druid-hooks/test/tools"
)

func readPage(t *testing.T, page string) string {
	t.Helper()
	text, err := harness.ReadFile(page)
	require.NoError(t, err)
	return text
}

// readSection gives what lies between a heading of a page and the next one.
func readSection(t *testing.T, page, heading string) string {
	t.Helper()
	_, rest, found := strings.Cut(readPage(t, page), "# "+heading+"\n")
	require.True(t, found, "%s has no heading %q", page, heading)
	section, _, _ := strings.Cut(rest, "\n##")
	return section
}

var shellBlock = regexp.MustCompile("(?s)```sh[^\n]*\n(.*?)```")

// follow runs the sh blocks of a text of the manual, with kubectl pointed at the cluster's namespace.
// It gives what the last one printed.
func (c *cluster) follow(t *testing.T, text string, steps int, variables ...string) (output string) {
	t.Helper()
	kubectl, err := tools.Kubectl.Find(t.Context())
	require.NoError(t, err)
	blocks := shellBlock.FindAllStringSubmatch(text, -1)
	require.Len(t, blocks, steps)
	variables = append(variables,
		"KUBECTL="+kubectl, "NAMESPACE="+c.ns.Name, "KUBECONFIG="+c.ns.Kubeconfig, "KUBECACHEDIR="+t.TempDir(), "no_proxy=*")
	for i, block := range blocks {
		ctx, cancel := context.WithTimeout(t.Context(), c.ns.Patience)
		cmd := exec.CommandContext(ctx, "sh", "-ec",
			`kubectl() { command "$KUBECTL" --namespace "$NAMESPACE" "$@"; }`+"\n"+block[1])
		cmd.Env = append(os.Environ(), variables...)
		cmd.WaitDelay = time.Second
		began := time.Now()
		printed, err := cmd.CombinedOutput()
		cancel()
		require.NoError(t, err, "step %d:\n%s\n%s", i+1, block[1], printed)
		t.Logf("step %d took %s", i+1, time.Since(began).Round(time.Second))
		output = string(printed)
	}
	return output
}
