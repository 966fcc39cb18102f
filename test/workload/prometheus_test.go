//go:build druid

package workload

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/render"
	"druid-hooks.dev/druid-hooks/test/harness"
	"druid-hooks.dev/druid-hooks/test/monitoring"
	"druid-hooks.dev/druid-hooks/test/tools/process"
)

// prometheusConfig takes the rule file, the exporter and its namespace, the hook, and kube-state-metrics.
const prometheusConfig = `
global: {scrape_interval: 2s, evaluation_interval: 2s}
rule_files: [%q]
scrape_configs:
- {job_name: druid, static_configs: [{targets: [%q], labels: {namespace: %q}}]}
- {job_name: druid-hooks, static_configs: [{targets: [%q]}]}
- {job_name: druid-conditions, honor_labels: true, static_configs: [{targets: [%q]}]}
`

// scraper is a Prometheus that scrapes what the PodMonitors select.
type scraper struct {
	*cluster
	address string
}

func (c *cluster) startPrometheus(t *testing.T) scraper {
	var exporter string
	c.eventually(t, func(ctx context.Context) error {
		pods, err := c.ns.Client.CoreV1().
			Pods(c.ns.Name).
			List(ctx, metav1.ListOptions{LabelSelector: api.NameLabel + "=" + render.ExporterPodName})
		if err != nil || len(pods.Items) == 0 || pods.Items[0].Status.PodIP == "" {
			return errors.Join(err, errors.New("the exporter has no address"))
		}
		exporter = fmt.Sprintf("%s:%d", pods.Items[0].Status.PodIP, api.MetricsPort)
		return nil
	})
	dir := t.TempDir()
	rules, err := monitoring.WriteRules(dir)
	require.NoError(t, err)
	config := filepath.Join(dir, "prometheus.yaml")
	require.NoError(t, os.WriteFile(config,
		fmt.Appendf(nil, prometheusConfig, rules, exporter, c.ns.Name, env.HookAddress, c.startConditions(t, dir)), 0o600))
	address := freeAddress(t)
	runUntilEnd(t, address, prometheus, "--config.file", config, "--storage.tsdb.path", dir, "--web.listen-address", address)
	return scraper{c, address}
}

// startConditions runs kube-state-metrics with the config and the rights that the manifests give it.
func (c *cluster) startConditions(t *testing.T, dir string) (address string) {
	manifest, err := harness.ReadFile(monitoring.Dir + "/conditions.yaml")
	require.NoError(t, err)
	rights := slices.DeleteFunc(strings.Split(manifest, "---\n"),
		func(document string) bool { return strings.Contains(document, "kind: Deployment") })
	require.NoError(t, c.ns.Apply(t.Context(),
		strings.ReplaceAll(strings.Join(rights, "---\n"), "namespace: druid-hooks", "namespace: "+c.ns.Name)))

	kubeconfig, err := clientcmd.LoadFromFile(env.Kubeconfig)
	require.NoError(t, err)
	for user := range kubeconfig.AuthInfos {
		kubeconfig.AuthInfos[user] = &clientcmdapi.AuthInfo{
			Token: strings.TrimSpace(c.kubectl(t, "create", "token", "druid-conditions")),
		}
	}
	require.NoError(t, clientcmd.WriteToFile(*kubeconfig, filepath.Join(dir, "kubeconfig")))

	root, err := harness.Root()
	require.NoError(t, err)
	address = freeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	_, ownPort, _ := net.SplitHostPort(freeAddress(t))
	runUntilEnd(t, address, kubeStateMetrics, "--kubeconfig", filepath.Join(dir, "kubeconfig"), "--custom-resource-state-only",
		"--custom-resource-state-config-file", filepath.Join(root, monitoring.Dir, "conditions-config.yaml"),
		"--host", host, "--port", port, "--telemetry-host", host, "--telemetry-port", ownPort)
	return address
}

func freeAddress(t *testing.T) string {
	address, err := process.FreeAddress()
	require.NoError(t, err)
	return address
}

func runUntilEnd(t *testing.T, address, program string, args ...string) {
	started, err := process.Start(exec.Command(program, args...), filepath.Join(env.Dir, filepath.Base(program)+".log"))
	require.NoError(t, err)
	t.Cleanup(started.Kill)
	require.NoError(t, started.WaitUntil(t.Context(), process.Listening(address)))
}

// values lists a label's values among the series that a query gives. A series that is not a number does not count.
func (s scraper) values(query, label string) ([]string, error) {
	response, err := http.PostForm("http://"+s.address+"/api/v1/query", url.Values{"query": {query}})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var answer struct {
		Error string
		Data  struct {
			Result []struct {
				Metric map[string]string
				Value  [2]any
			}
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return nil, err
	}
	var values []string
	for _, series := range answer.Data.Result {
		if series.Value[1] != "NaN" {
			values = append(values, series.Metric[label])
		}
	}
	if len(values) == 0 {
		return nil, fmt.Errorf("no data for %s %s", query, answer.Error)
	}
	slices.Sort(values)
	return slices.Compact(values), nil
}

func (s scraper) waitValues(t *testing.T, query, label string, want ...string) {
	t.Helper()
	s.eventually(t, func(context.Context) error {
		got, err := s.values(query, label)
		if err == nil && !slices.Equal(got, want) {
			err = fmt.Errorf("%s has %s %v, not %v", query, label, got, want)
		}
		return err
	})
}

var labelValues = regexp.MustCompile(`^label_values\((.*), (\w+)\)$`)

// waitDashboard waits until every query of the dashboard, its variables' too, has data.
func (s scraper) waitDashboard(t *testing.T) {
	dashboard, err := monitoring.ReadDashboard()
	require.NoError(t, err)
	variables := strings.NewReplacer("$namespace", s.ns.Name, "$cluster", s.name, "$__rate_interval", "30m")
	for i, want := range []string{s.ns.Name, s.name} {
		parts := labelValues.FindStringSubmatch(dashboard.Templating.List[1+i].Query)
		s.waitValues(t, variables.Replace(parts[1]), parts[2], want)
	}
	var queries []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	require.NotEmpty(t, queries)
	s.eventually(t, func(context.Context) (failures error) {
		for _, query := range queries {
			_, err := s.values(query, "")
			failures = errors.Join(failures, err)
		}
		return failures
	})
	t.Logf("%d queries have data", len(queries))
}
