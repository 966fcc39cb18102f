package release

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"druid-hooks.dev/druid-hooks/test/tools/process"
)

// listen runs a command with a free loopback address for each of the flags, and gives their URLs.
func listen(t *testing.T, p Product, args []string, flags ...string) (urls []string) {
	for _, flag := range flags {
		address, err := process.FreeAddress()
		require.NoError(t, err)
		args, urls = append(args, flag, address), append(urls, "http://"+address)
	}
	running, err := process.Start(exec.Command(p.Binary, args...), filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	t.Cleanup(running.Kill)
	for _, url := range urls {
		require.NoError(t, running.WaitUntil(t.Context(), process.Listening(strings.TrimPrefix(url, "http://"))))
	}
	return urls
}

// call makes a GET if there is no body.
func call(t *testing.T, url, body string) (code int, answer string) {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}

// server calls each route of the hook.
func server(t *testing.T, p Product) (facts []string) {
	token := filepath.Join(t.TempDir(), "token")
	require.NoError(t, writeFile(token, []byte("made-up-for-this-test-only-0123456789")))
	open := listen(t, p, []string{"serve"}, "--listen")[0]
	closed := listen(t, p, []string{"serve", "--token-file", token}, "--listen")[0]
	parent, err := yaml.YAMLToJSON([]byte(read(t, productionSpec)))
	require.NoError(t, err)
	live := fmt.Sprintf(`{"parent": %s}`, parent)
	deleted := strings.Replace(live, `"metadata":{`, `"metadata":{"deletionTimestamp":"2026-01-01T00:00:00Z",`, 1)

	for route, good := range map[string]string{"/sync": live, "/finalize": deleted, "/customize": live} {
		for _, c := range []struct{ what, url, body string }{
			{"a cluster", open, good},
			{"a bad spec", open, strings.Replace(good, "73Gi", "73GB", 1)},
			{"no JSON", open, "{"},
			{"no parent", open, "{}"},
			{"no token", closed, good},
		} {
			code, answer := call(t, c.url+route, c.body)
			for _, fact := range answerFacts(t, answer) {
				facts = append(facts, fmt.Sprintf("POST %s with %s: %d, %s", route, c.what, code, fact))
			}
		}
	}
	for _, route := range []string{"/healthz", "/readyz"} {
		code, answer := call(t, closed+route, "")
		facts = append(facts, fmt.Sprintf("GET %s: %d, %s", route, code, strings.TrimSpace(answer)))
	}
	return append(facts, metrics(t, open)...)
}

func answerFacts(t *testing.T, text string) (facts []string) {
	var answer map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(text), &answer), text)
	for _, key := range []string{"children", "status", "finalized", "relatedResources", "error"} {
		if answer[key] != nil {
			facts = append(facts, "key "+key)
		}
	}
	var status struct{ Conditions []metav1.Condition }
	if answer["status"] != nil {
		require.NoError(t, json.Unmarshal(answer["status"], &status))
	}
	for _, condition := range status.Conditions {
		if condition.Type == "SpecValid" {
			condition.Type += "=" + string(condition.Status)
		}
		facts = append(facts, "condition "+condition.Type)
	}
	return facts
}

// exporter posts one event for each of Druid's metrics that a release exports.
func exporter(t *testing.T, p Product) []string {
	urls := listen(t, p, []string{"exporter", "--cluster", "wiki"}, "--events-listen", "--metrics-listen")
	const source = `"service": "druid/historical", "host": "wiki-cold-0.wiki-headless.analytics.svc:8083"`
	events := []string{`{"feed": "alerts", "severity": "component-failure", ` + source + `}`}
	for metric := range strings.FieldsSeq(read(t, "testdata/druid-metrics.txt")) {
		events = append(events, fmt.Sprintf(`{"feed": "metrics", "metric": %q, "value": 1, %s, "bufferpoolName": "direct",
			"category": "batch", "dataSource": "clicks", "gcGen": ["young"], "memKind": "heap", "type": "scan", "server": "wiki-hot-0",
			"stream": "topic", "success": "true", "taskStatus": "SUCCESS", "taskType": "index", "tier": "cold"}`, metric, source))
	}
	posted, _ := call(t, urls[0]+"/events", "["+strings.Join(events, ",")+"]")
	healthy, _ := call(t, urls[1]+"/healthz", "")
	return append(metrics(t, urls[1]), fmt.Sprint("POST /events: ", posted), fmt.Sprint("GET /healthz: ", healthy))
}

var (
	metricType = regexp.MustCompile(`(?m)^# TYPE (druid_\w+ \w+)$`)
	sample     = regexp.MustCompile(`(?m)^(druid_\w+)\{(.*)\} \S+$`)
	labelName  = regexp.MustCompile(`(\w+)="`)
)

// metrics gives each metric's type, and the names of its labels. Another label would break a query that joins on all.
func metrics(t *testing.T, url string) (facts []string) {
	_, page := call(t, url+"/metrics", "")
	for _, match := range metricType.FindAllStringSubmatch(page, -1) {
		facts = append(facts, "metric "+match[1])
	}
	for _, match := range sample.FindAllStringSubmatch(page, -1) {
		var names []string
		for _, label := range labelName.FindAllStringSubmatch(match[2], -1) {
			names = append(names, label[1])
		}
		slices.Sort(names)
		facts = append(facts, fmt.Sprintf("metric %s{%s}", match[1], strings.Join(names, ",")))
	}
	return facts
}
