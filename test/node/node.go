// Package node stands in for the scheduler, the kubelet and a storage driver.
//
// Its parts work alone: Storage binds and grows claims, Tasks runs the pods of
// Jobs as real processes, and Pods simulates all other pods. Another runtime
// replaces Pods, and can build on Loop, Bind, SetState and Remove.
package node

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

// Name is the node that pods are bound to.
const Name = "test-node"

// Loop reconciles the objects of one informer.
type Loop struct {
	informer cache.SharedIndexInformer
	queue    workqueue.TypedRateLimitingInterface[cache.ObjectName]
}

// NewLoop queues each object of informer whenever it changes.
func NewLoop(informer cache.SharedIndexInformer) (*Loop, error) {
	l := &Loop{informer: informer, queue: workqueue.NewTypedRateLimitingQueue(
		workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](20*time.Millisecond, time.Second))}
	return l, onChange(informer, l.queue.Add)
}

func onChange(informer cache.SharedIndexInformer, changed func(cache.ObjectName)) error {
	handle := func(item any) {
		if name, err := cache.DeletionHandlingObjectToName(item); err == nil {
			changed(name)
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: handle, UpdateFunc: func(_, item any) { handle(item) }, DeleteFunc: handle,
	})
	return err
}

// Run calls reconcile in the background until ctx ends, and again after an error.
func (l *Loop) Run(ctx context.Context, reconcile func(context.Context, cache.ObjectName) error) {
	context.AfterFunc(ctx, l.queue.ShutDown)
	for range 4 {
		go func() {
			for l.step(ctx, reconcile) {
			}
		}()
	}
}

func (l *Loop) step(ctx context.Context, reconcile func(context.Context, cache.ObjectName) error) bool {
	name, shutDown := l.queue.Get()
	if shutDown {
		return false
	}
	defer l.queue.Done(name)
	err := reconcile(ctx, name)
	if err == nil || apierrors.IsNotFound(err) || ctx.Err() != nil {
		l.queue.Forget(name)
		return true
	}
	if l.queue.NumRequeues(name) == 10 {
		klog.ErrorS(err, "The test node keeps failing", "object", name)
	}
	l.queue.AddRateLimited(name)
	return true
}

// Revisit queues every object in a namespace.
func (l *Loop) Revisit(namespace string) {
	keys, _ := l.informer.GetIndexer().IndexKeys(cache.NamespaceIndex, namespace) // the factory adds this index
	for _, key := range keys {
		if name, err := cache.ParseObjectName(key); err == nil {
			l.queue.Add(name)
		}
	}
}

// sleep is false if ctx ends first.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return ctx.Err() == nil
}

// table is a map that tests and workers share.
type table[K comparable, V any] struct{ entries sync.Map }

func (t *table[K, V]) get(key K) (V, bool) {
	value, ok := t.entries.Load(key)
	typed, _ := value.(V)
	return typed, ok
}

func (t *table[K, V]) set(key K, value V) { t.entries.Store(key, value) }

func (t *table[K, V]) remove(key K) { t.entries.Delete(key) }
