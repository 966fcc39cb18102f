//go:build druid

package workload

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/test/certificates"
	"druid-hooks.dev/druid-hooks/test/harness"
)

const (
	adminPassword    = `{a & $HOME ${x} \n ` + secretMarker
	internalPassword = `["b" $(POD_NAME) ${y} \ pässwörd ` + secretMarker
)

// securedSpec follows examples/secure.yaml's own. It takes the image.
const securedSpec = `
  image: %s
  size: nano
  properties: {druid.monitoring.emissionPeriod: PT1S, druid.emitter.http.flushMillis: "1000"}
  rules:
    default: [{type: loadForever, tieredReplicants: {cold: 1}}]
  groups:
    coordinator: {}
    broker: {logging: {loggers: {org.apache.zookeeper: none}}}
    router: {}
    middlemanager: {}
    cold: {role: historical, tier: cold, replicas: 3}
`

func TestSecuredAndMonitored(t *testing.T) {
	inTurn(t)
	ca := certificates.NewAuthority(t)
	c := newCluster(t, "wiki")
	c.tls, c.caller = true, newCaller(ca.Pool()).as("admin", adminPassword)
	edits := newDataset("edits", 20_000)

	// The manual does not ask for the Overlord's name.
	names := slices.DeleteFunc(c.applyExample(t), func(name string) bool { return strings.HasPrefix(name, "wiki-overlord.") })
	c.putSecret(t, "wiki-tls", ca.Issue(t, certificates.RSAKey(t), "first", names...))
	c.putSecret(t, "wiki-passwords", map[string]string{"admin": adminPassword, "internal": internalPassword})
	metrics := c.startPrometheus(t)

	step(t, "probes pass, the rules are sent, and the agent sees both leaders", func(t *testing.T) {
		c.waitReady(t)
		c.waitCondition(t, api.Reconciling, metav1.ConditionFalse, "AtRest")
		c.waitCondition(t, api.DruidHealthy, metav1.ConditionTrue)
	})
	step(t, "only a caller with TLS and a password is answered", func(t *testing.T) {
		query := object{"query": "SELECT 1"}
		for _, role := range []api.Role{api.Router, api.Broker} {
			url := c.url(role, "/druid/v2/sql")
			c.eventually(t, func(ctx context.Context) error { return c.call(ctx, url, query, new(string)) })
			assert.ErrorContains(t, c.as("", "").call(t.Context(), url, query, new(string)), "401 Unauthorized")
			assert.ErrorContains(t, c.as("admin", "wrong").call(t.Context(), url, query, new(string)), "401 Unauthorized")
		}
		plain := fmt.Sprintf("http://wiki-broker-0.%s:%d/status/health", c.identity().PodDomain(), api.Broker.Port())
		assert.ErrorContains(t, c.call(t.Context(), plain, nil, new(string)), "refused")
	})
	step(t, "two tasks run on one worker, and every process reports", func(t *testing.T) {
		c.submit(t, object{"type": "noop", "id": "beside", "runTime": 10_000})
		c.submit(t, batchTask("load", edits.schema("six_hour"), edits.inline())) // every Historical gets some
		c.waitTaskSucceeds(t, "load")
		c.waitTaskSucceeds(t, "beside")
		c.waitSums(t, edits)
		metrics.waitValues(t, `max_over_time(druid_up{role!="peon"}[30m])`, "server",
			"wiki-broker-0", "wiki-cold-0", "wiki-cold-1", "wiki-cold-2",
			"wiki-coordinator-0", "wiki-middlemanager-0", "wiki-router-0")
		peons, err := metrics.values(`max_over_time(druid_jvm_memory_used_bytes{role="peon"}[30m])`, "server")
		require.NoError(t, err)
		assert.Len(t, peons, 2)
	})
	step(t, "the dashboard has data, and a refused spec raises an alert", func(t *testing.T) {
		(&cluster{ns: c.ns, name: "old"}).create(t, "version: 1.0.0")
		alerts := fmt.Sprintf(`ALERTS{alertname="DruidRolloutStalled", reason="InvalidSpec", namespace=%q}`, c.ns.Name)
		metrics.waitValues(t, alerts, "druid_cluster", "old")
		metrics.waitDashboard(t)
	})

	before := c.starts()
	c.putSecret(t, "wiki-tls", ca.Issue(t, certificates.ECKey(t), "renewed", names...))
	step(t, "cold goes from 3 to 2, and no segment is missed", func(t *testing.T) {
		onlyThere, err := c.segmentsOn(t.Context(), "wiki-cold-2", edits)
		require.NoError(t, err)
		require.NotEmpty(t, onlyThere, "the Historical has nothing to hand over")
		c.edit(t, "groups: {cold: {replicas: 2}}")
		c.waitGone(t, "wiki-cold-2")
		require.NoError(t, c.checkSums(t.Context(), edits))
		c.waitCondition(t, api.Reconciling, metav1.ConditionFalse, "AtRest")
	})
	step(t, "a renewed certificate is served with no restart", func(t *testing.T) {
		for pod, role := range map[string]api.Role{
			"wiki-router-0": api.Router, "wiki-coordinator-0": api.Coordinator, "wiki-cold-0": api.Historical,
		} {
			c.eventually(t, func(context.Context) error {
				name, err := c.certificateOf(c.server(pod, role))
				if err == nil && name != "renewed" {
					err = fmt.Errorf("%s serves the certificate %q", pod, name)
				}
				return err
			})
		}
		assert.Equal(t, before, c.starts())
	})
	step(t, "with the exporter down, a worker drains and starts again", func(t *testing.T) {
		c.edit(t, "paused: true")
		c.waitCondition(t, api.Reconciling, metav1.ConditionFalse, "Paused")
		c.kubectl(t, "delete", "deployment", "wiki-metrics", "--cascade=foreground")
		c.drainWorker(t)
		require.NoError(t, c.checkSums(t.Context(), edits))
		assert.Contains(t, c.taskLog(t, "drained"), "Failed to send events", "the task did not miss the exporter")
	})
	step(t, "logs are JSON, and no log or command line shows a password", c.assertLogs)
	c.assertHealthyHistory(t)
	for pod, record := range node.Records(c.ns.Name) {
		t.Logf("%s: %d of %d MiB", pod, record.Memory.PeakAnonymous>>20, record.Memory.Limit>>20)
	}
}

// applyExample creates the example's cluster, and gives the names that its Certificate asks for.
func (c *cluster) applyExample(t *testing.T) []string {
	example, err := harness.ReadFile("examples/secure.yaml")
	require.NoError(t, err)
	example = strings.NewReplacer("analytics", c.ns.Name, "version: 33.0.0", "version: "+secured.Version).Replace(example)
	request, cluster, _ := strings.Cut(example, "---\n")
	var certificate struct{ Spec struct{ DNSNames []string } }
	require.NoError(t, yaml.Unmarshal([]byte(request), &certificate))
	require.NoError(t, c.ns.Apply(t.Context(), cluster+fmt.Sprintf(securedSpec, securedImage)))
	return certificate.Spec.DNSNames
}

// drainWorker deletes the worker's pod under a task that cannot be restored, so only a drain lets that succeed.
func (c *cluster) drainWorker(t *testing.T) {
	const worker = "wiki-middlemanager-0"
	c.submit(t, object{"type": "noop", "id": "drained", "runTime": 10_000})
	c.eventually(t, func(ctx context.Context) error {
		status, err := c.taskStatus(ctx, "drained")
		if err == nil && status.Location.Host == "" {
			err = fmt.Errorf("the task has no worker yet: %+v", status)
		}
		return err
	})
	began := time.Now()
	c.replacePods(t, worker)
	t.Logf("the worker drained and stopped in %s", time.Since(began).Round(time.Second))
	c.waitTaskSucceeds(t, "drained")
	c.waitPodReady(t, worker)
}

func (c *cluster) assertLogs(t *testing.T) {
	texts, err := node.Logs(c.ns.Name)
	require.NoError(t, err)
	loggers, exceptions := map[string]string{}, 0
	for name, text := range texts {
		for line := range strings.Lines(text) {
			var event struct {
				Time              time.Time
				Logger, Exception string
			}
			if strings.HasPrefix(line, `{"time"`) && strings.HasSuffix(line, "\n") {
				require.NoError(t, json.Unmarshal([]byte(line), &event), "%s: %s", name, line)
				pod, _, _ := strings.Cut(name, "-0")
				loggers[pod] += event.Logger + "\n"
				exceptions += min(len(event.Exception), 1)
			}
		}
	}
	assert.Positive(t, exceptions)
	assert.Contains(t, loggers["wiki-router"], "org.apache.zookeeper.")
	assert.Contains(t, loggers["wiki-broker"], "org.apache.druid.")
	assert.NotContains(t, loggers["wiki-broker"], "org.apache.zookeeper.")

	require.Contains(t, c.commandLines("wiki-middlemanager-0"), "internal peon")
	require.Contains(t, c.commandLines("wiki-middlemanager-0"), "pod drain")
	c.assertNoneShows(t, map[string]string{"task log": c.taskLog(t, "load")}, secretMarker)
}
