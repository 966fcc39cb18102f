package agent

import (
	"context"
	"encoding/json"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/internal/task"
)

// Watcher shows one object as it is, and again whenever it changes, until ctx ends.
type Watcher func(ctx context.Context, target task.Target, show func(object json.RawMessage))

// Serve runs the agent until ctx ends. It watches the asks, since a mounted ConfigMap lags by up to a minute.
func (a *Agent) Serve(ctx context.Context, listener net.Listener, watch Watcher) error {
	ctx, stop := context.WithCancelCause(ctx)
	loop, announcer := NewLoop(a), &Announcer{Kube: a.Kube, Now: a.Now, Log: a.Log}
	server := &http.Server{Handler: loop.Handler(), ReadTimeout: 30 * time.Second, MaxHeaderBytes: 16 << 10,
		ErrorLog: log.New(a.Log, "", 0)}
	var running sync.WaitGroup
	var failure error
	running.Go(func() {
		if err := server.Serve(listener); ctx.Err() == nil {
			failure = err
			stop(err)
		}
	})
	running.Go(func() {
		asks := task.Target{APIVersion: "v1", Resource: "configmaps", Name: a.Cluster.AsksConfigMap()}
		watch(ctx, asks, func(json.RawMessage) { loop.Wake() })
	})
	running.Go(func() {
		watch(ctx, task.Target{APIVersion: api.APIVersion, Resource: "druidclusters", Name: a.Cluster.Name}, func(object json.RawMessage) {
			if cluster := (&Cluster{}); json.Unmarshal(object, cluster) == nil {
				announcer.Observe(ctx, cluster)
			}
		})
	})
	loop.Run(ctx)
	stop(nil)
	_ = server.Close() // it only ends the requests that wait for a pass
	running.Wait()
	return failure
}
