package inpod

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"time"

	"druid-hooks.dev/druid-hooks/internal/druid"
)

const (
	// agentPatience lets the agent be rescheduled, since a node's drain may evict it too.
	agentPatience = 5 * time.Minute
	// agentTimeout covers one of the agent's passes.
	agentTimeout = time.Minute
	// mostSilences is more than a collection pause lasts.
	mostSilences = 3
)

// Leave keeps a Historical serving until the agent says that no row goes with it.
type Leave struct {
	Historical *druid.Client
	// URL is the agent's answer for this pod, and Transport the way there.
	URL       string
	Transport http.RoundTripper
	// Timeout bounds the wait for the agent. Delay follows it, so that Brokers learn of the other copies.
	Timeout, Delay time.Duration
	Clock          Clock
}

// Run fails if the pod goes without a yes that it needed. The kubelet puts that in an event, and stops the pod all the same.
func (l Leave) Run(ctx context.Context) error {
	err := l.await(ctx)
	l.Clock.Sleep(ctx, l.Delay)
	if err != nil {
		return fmt.Errorf("the Historical stops, and may hold the only copy of a segment: %w", err)
	}
	return nil
}

func (l Leave) await(ctx context.Context) error {
	answered := l.Clock.Now()
	deadline := answered.Add(l.Timeout)
	for l.serves(ctx) {
		status, err := l.ask(ctx, max(min(agentTimeout, deadline.Sub(l.Clock.Now())), pollPeriod))
		now := l.Clock.Now()
		switch {
		case status == http.StatusOK, unknownHost(err):
			return nil
		case status == http.StatusConflict:
			answered = now
		}
		if !now.Before(deadline) || now.Sub(answered) >= agentPatience || ctx.Err() != nil {
			return err
		}
		l.Clock.Sleep(ctx, pollPeriod)
	}
	return nil
}

// serves is false of a Historical that answers no query anyway.
func (l Leave) serves(ctx context.Context) bool {
	for range mostSilences {
		err := briefly(ctx, func(ctx context.Context) error { return l.Historical.Get(ctx, "/status/health", new(bool)) })
		if errors.Is(err, syscall.ECONNREFUSED) {
			return false
		}
		if !absent(err) {
			return true
		}
	}
	return false
}

// ask gives the agent's status, or zero, and in any case words for an event.
func (l Leave) ask(ctx context.Context, timeout time.Duration) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, l.URL, nil)
	if err != nil {
		return 0, err
	}
	response, err := (&http.Client{Transport: l.Transport, Timeout: timeout}).Do(request)
	if err != nil {
		return 0, fmt.Errorf("the agent does not answer: %w", err)
	}
	defer response.Body.Close()
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 500)) // the status is the answer
	return response.StatusCode, fmt.Errorf("the agent answered %s: %s", response.Status, strings.TrimSpace(string(reason)))
}
