package simulation

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/internal/druid"
)

// coordinator is Druid's leading Coordinator. It takes the worst case: a Historical that
// is not being decommissioned soon holds the only copy of some segment.
type coordinator struct {
	// status is that of every answer.
	status int
	// sole holds the pods that have such a segment.
	sole map[string]bool
}

func serverOf(p *pod) string {
	return p.name + "." + clusterName + "-headless." + namespace + ".svc:8083"
}

func (s *simulation) serving(role api.Role) []*pod {
	return slices.DeleteFunc(s.allPods(), func(p *pod) bool { return p.role != role || !p.serving() })
}

func (s *simulation) balanceSegments() {
	if len(s.serving(api.Coordinator)) == 0 {
		return
	}
	for name := range s.druid.sole {
		// The segments of a server that has gone are loaded again from deep storage.
		if p := s.pods[name]; p == nil || p.terminating {
			delete(s.druid.sole, name)
			s.clock++
		}
	}
	historicals := s.serving(api.Historical)
	stays := func(p *pod) bool { return !slices.Contains(s.database().decommissioning, serverOf(p)) }
	for _, p := range historicals {
		if sole := stays(p) || (s.druid.sole[p.name] && !slices.ContainsFunc(historicals, stays)); sole != s.druid.sole[p.name] {
			s.druid.sole[p.name] = sole
			s.clock++
		}
	}
}

// druidTransport answers a task's HTTP requests from the model.
type druidTransport struct {
	s *simulation
	r *runner
}

func (t druidTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	var answer any
	err := t.s.call(request.Context(), t.r, func() (err error) {
		if len(t.s.serving(api.Coordinator)) == 0 {
			return errors.New("connection refused")
		}
		if t.r.refused = t.s.druid.status == http.StatusUnauthorized; t.s.druid.status != http.StatusOK {
			return nil
		}
		path := strings.TrimPrefix(request.URL.Path, "/druid/coordinator/v1/")
		if request.Method == http.MethodGet {
			answer = t.s.readDruid(path, request.URL.Query())
			return nil
		}
		body, err := io.ReadAll(request.Body)
		t.s.writeDruid(path, body)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: t.s.druid.status, Body: io.NopCloser(bytes.NewReader(encode(answer)))}, nil
}

type dynamicConfig struct {
	DecommissioningNodes []string `json:"decommissioningNodes"`
}

func (s *simulation) readDruid(path string, query url.Values) any {
	servers, queues := []druid.DataServer{}, map[string]druid.LoadQueue{}
	for _, p := range s.serving(api.Historical) {
		size := int64(len(s.segmentsOn(p.name)))
		servers = append(servers, druid.DataServer{Host: serverOf(p), Type: "historical", Tier: api.DefaultTier, CurrSize: size, MaxSize: 100})
		queues[serverOf(p)] = druid.LoadQueue{}
	}
	switch path {
	case "leader":
		return "http://coordinator"
	case "config":
		return dynamicConfig{s.database().decommissioning}
	case "rules":
		return map[string][]druid.RetentionRule{}
	case "rules/_default":
		return []api.Rule{{Type: "loadForever"}}
	case "servers":
		return servers
	case "loadqueue":
		return queues
	case "metadata/segments":
		return s.unservedSegments()
	case "loadstatus":
		if unserved := len(s.unservedSegments()); query.Has("full") {
			return druid.MissingCopies{api.DefaultTier: {"edits": int64(unserved)}}
		} else if unserved > 0 {
			return map[string]int{"edits": 50}
		}
		return map[string]int{"edits": 100}
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(path, "servers/"), ".")
	if !query.Has("full") {
		return s.segmentsOn(name)
	}
	var segments []druid.Segment
	for _, id := range s.segmentsOn(name) {
		segments = append(segments, druid.Segment{ID: id, Datasource: "edits", Size: 1})
	}
	return segments
}

func (s *simulation) segmentsOn(pod string) []string {
	if s.druid.sole[pod] {
		return []string{"everywhere", "only-on-" + pod}
	}
	return []string{"everywhere"}
}

func (s *simulation) unservedSegments() []druid.UsedSegment {
	segments := []druid.UsedSegment{}
	for name, sole := range s.druid.sole {
		if p := s.pods[name]; sole && (p == nil || !p.serving()) {
			segment := druid.Segment{ID: "only-on-" + name, Datasource: "edits", Size: 1}
			segments = append(segments, druid.UsedSegment{Segment: segment, ReplicationFactor: new(1)})
		}
	}
	return segments
}

func (s *simulation) writeDruid(path string, body []byte) {
	s.logf("posts %s to %s", body, path)
	s.clock++
	if datasource, ok := strings.CutPrefix(path, "rules/"); ok {
		s.database().rules[datasource] = string(body)
		return
	}
	var config dynamicConfig
	must(json.Unmarshal(body, &config))
	s.database().decommissioning = config.DecommissioningNodes
}
