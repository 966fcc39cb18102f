package task_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"druid-hooks.dev/druid-hooks/internal/task"
)

// cannedCoordinator answers GETs from a table, and records POSTs.
func cannedCoordinator(t *testing.T, answers map[string]string) (task.Coordinator, *[]string) {
	var posts []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := strings.TrimPrefix(r.URL.EscapedPath(), "/druid/coordinator/v1/")
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		if r.Method == http.MethodPost {
			posts = append(posts, path+" "+string(body))
		} else if answer, ok := answers[path]; ok {
			_, err = io.WriteString(w, answer)
			assert.NoError(t, err)
		} else {
			http.Error(w, "no leader", http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(server.Close)
	return task.Coordinator{URL: server.URL, PodDomain: "pods.test"}, &posts
}

func TestWhenADrainIsDone(t *testing.T) {
	const leaving = `{"host":"go","type":"historical","tier":"cold","currSize":50,"maxSize":100}`
	staying := func(fields string) string { return `[` + leaving + `,{"host":"stay","maxSize":100,` + fields + `}]` }
	roomy := staying(`"type":"historical","tier":"cold"`)
	for name, test := range map[string]struct {
		servers, theirs, listed, available string
		waitsFor                           string
	}{
		"the other has every segment": {servers: roomy, theirs: `["a","b","c"]`},
		"one segment is left":         {servers: roomy, theirs: `["a"]`, waitsFor: "no other server has: 1"},
		"the other is full":           {servers: staying(`"type":"historical","tier":"cold","currSize":99`), theirs: `[]`, waitsFor: "no room: 1 bytes are free, and 50"},
		"the other is another tier":   {servers: staying(`"type":"historical","tier":"hot"`), theirs: `[]`, waitsFor: "no server stays in the tier cold"},
		"the other is a task":         {servers: staying(`"type":"indexer-executor"`), theirs: `["a","b"]`, waitsFor: "has: 2"},
		"the other is leaving too":    {servers: roomy, theirs: `["a","b"]`, listed: `"stay"`, waitsFor: "has: 2"},
		"unknown, with all served":    {servers: `[]`, available: `{"edits":100.0}`},
		"unknown, with some missing":  {servers: `[]`, available: `{"edits":99.5}`, waitsFor: "does not know"},
	} {
		t.Run(name, func(t *testing.T) {
			coordinator, _ := cannedCoordinator(t, map[string]string{
				"config": `{"decommissioningNodes":[` + test.listed + `]}`, "servers": test.servers,
				"servers/go/segments": `["a","b"]`, "servers/stay/segments": test.theirs, "loadstatus": test.available,
			})
			kube := newKube(t)
			err := newRunner(t, kube, task.Plan{Kind: task.KindDecommission, Decommission: &task.Decommission{Coordinator: coordinator, Leaving: []string{"go"}}}).Attempt(t.Context())
			assert.Equal(t, test.waitsFor != "", err != nil, "%v", err)
			assert.Contains(t, kube.note(t).Progress, test.waitsFor)
		})
	}
}

func TestAReleaseKeepsOtherPeoplesEntries(t *testing.T) {
	coordinator, posts := cannedCoordinator(t, map[string]string{"config": `{"decommissioningNodes":["ours","theirs"],"maxSegmentsToMove":7}`})
	plan := task.Plan{Kind: task.KindDecommission, Decommission: &task.Decommission{Coordinator: coordinator, Released: []string{"ours"}}}
	require.NoError(t, newRunner(t, newKube(t), plan).Run(t.Context()))
	assert.Equal(t, []string{`config {"decommissioningNodes":["theirs"]}`}, *posts)
}

func TestACoordinatorThatDoesNotAnswerIsNoted(t *testing.T) {
	coordinator, _ := cannedCoordinator(t, nil)
	kube := newKube(t)
	plan := task.Plan{Kind: task.KindDecommission, Decommission: &task.Decommission{Coordinator: coordinator, Leaving: []string{"go"}}}
	require.Error(t, newRunner(t, kube, plan).Attempt(t.Context()))
	assert.Contains(t, kube.note(t).Error, "503 Service Unavailable: no leader")
}
