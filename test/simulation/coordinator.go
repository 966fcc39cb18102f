package simulation

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

const podDomain = clusterName + "-headless." + namespace + ".svc"

func (s *simulation) serving(role api.Role) []*pod {
	return slices.DeleteFunc(s.allPods(), func(p *pod) bool { return p.role != role || !p.serving() })
}

// druidTransport takes the requests of a task or of the agent to Druid.
type druidTransport struct {
	s *simulation
	// call makes one request, unless its process has died.
	call func(*http.Request, func() error) error
}

func (t druidTransport) RoundTrip(request *http.Request) (response *http.Response, err error) {
	err = t.call(request, func() (err error) {
		response, err = t.s.askDruid(request)
		return err
	})
	return response, err
}

func (s *simulation) askDruid(request *http.Request) (*http.Response, error) {
	switch {
	case !s.druid.leader.serving():
		return nil, errors.New("connection refused")
	case s.druid.status != http.StatusOK:
		return &http.Response{StatusCode: s.druid.status, Body: http.NoBody}, nil
	case request.Method == http.MethodGet:
		s.druid.Requests = nil
		return s.druid.RoundTrip(request)
	}
	body, err := io.ReadAll(request.Body)
	must(err)
	s.logf("posts %s to %s", body, request.URL.Path)
	s.stirDruid()
	// The datasources of spec.rules have no segments.
	if _, datasource, ok := strings.Cut(request.URL.Path, "/rules/"); ok {
		s.database().rules[datasource] = string(body)
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
	}
	forwarded := request.Clone(request.Context())
	forwarded.Body = io.NopCloser(bytes.NewReader(body))
	return s.druid.RoundTrip(forwarded)
}

func (s *simulation) decommissions(server string) bool {
	return slices.Contains(s.druid.Config.DecommissioningNodes, server)
}
