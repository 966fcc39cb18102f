package agent

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

const (
	// A yes takes a few passes in a row, so those follow a change quickly.
	quickPasses = 8
	quickPause  = 300 * time.Millisecond
	busyPause   = 2 * time.Second
	restPause   = 15 * time.Second
	// longestPass is above the sum of a pass's timeouts.
	longestPass = 4 * time.Minute
)

// Loop runs an agent's passes, and answers for it over HTTP.
type Loop struct {
	agent   *Agent
	changed chan struct{}
	waiters chan chan Outcome
	// turned is when a pass last ended, and reported when one last succeeded with none failing since.
	turned, reported atomic.Int64
}

// NewLoop makes one that has yet to run.
func NewLoop(agent *Agent) *Loop {
	l := &Loop{agent: agent, changed: make(chan struct{}, 1), waiters: make(chan chan Outcome, api.MostReplicas)}
	l.turned.Store(time.Now().Unix())
	return l
}

// Wake asks for a pass soon, because the asks have changed.
func (l *Loop) Wake() {
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

// Run makes passes until ctx ends.
func (l *Loop) Run(ctx context.Context) {
	var waiters []chan Outcome
	for quick := quickPasses; ctx.Err() == nil; quick-- {
		for len(l.waiters) > 0 {
			waiters = append(waiters, <-l.waiters)
		}
		began := time.Now()
		pause := l.turn(ctx, waiters, quick > 0)
		// However often it is woken, it spends at most half its time on passes.
		least := max(quickPause, time.Since(began))
		sleep(ctx, least)
		waiters = nil
		select {
		case <-ctx.Done():
		case <-time.After(pause - least):
		case <-l.changed:
			quick = quickPasses
		case waiter := <-l.waiters:
			waiters = append(waiters, waiter)
		}
	}
}

// turn makes one pass, and gives the pause until the next.
func (l *Loop) turn(ctx context.Context, waiters []chan Outcome, quick bool) time.Duration {
	outcome, err := l.agent.Pass(ctx)
	now := time.Now().Unix()
	l.turned.Store(now)
	defer func() {
		for _, waiter := range waiters {
			if err == nil {
				waiter <- outcome
			}
			close(waiter)
		}
	}()
	if err != nil {
		if l.reported.Swap(0) != 0 && ctx.Err() == nil {
			l.agent.Log.Error().Err(err).Msg("cannot report")
		}
		l.agent.Log.Debug().Err(err).Msg("the pass failed")
		return busyPause
	}
	l.reported.Store(now)
	switch {
	case outcome.Busy && quick:
		return quickPause
	case outcome.Busy:
		return busyPause
	}
	return restPause
}

func sleep(ctx context.Context, pause time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
}

// Handler serves the probes and api.LeavePath. It changes nothing, so it asks for no credentials.
func (l *Loop) Handler() http.Handler {
	recent := func(at *atomic.Int64) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			if time.Since(time.Unix(at.Load(), 0)) > longestPass {
				http.Error(w, "no recent pass; see the agent's log", http.StatusServiceUnavailable)
			}
		}
	}
	mux := http.NewServeMux()
	mux.Handle("GET /healthz", recent(&l.turned))
	mux.Handle("GET /readyz", recent(&l.reported))
	mux.HandleFunc("GET "+api.LeavePath+"{pod}", l.leave)
	return mux
}

// leave answers from a pass that begins after the request, and so knows that the pod is terminating.
func (l *Loop) leave(w http.ResponseWriter, r *http.Request) {
	waiter := make(chan Outcome, 1)
	select {
	case l.waiters <- waiter:
	case <-r.Context().Done():
		return
	}
	select {
	case outcome, known := <-waiter:
		if reason, waits := outcome.Waiting[r.PathValue("pod")]; !known {
			http.Error(w, "the agent cannot reach Kubernetes", http.StatusServiceUnavailable)
		} else if waits {
			http.Error(w, reason, http.StatusConflict)
		}
	case <-r.Context().Done():
	}
}
