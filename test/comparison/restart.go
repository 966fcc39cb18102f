package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/test/node"
)

const (
	podsInZone   = 20
	podStartTime = 10 * time.Second
	segments     = 600
	// oldVersion is that of both sides' manifests.
	oldVersion, newVersion = "33.0.0", "34.0.0"
)

var zones = []string{"zone-a", "zone-b", "zone-c"}

// restart times an upgrade of the side's cluster in three zones, until every Historical has been restarted.
func (b *bench) restart(ctx context.Context) error {
	namespaces, err := b.namespaces(ctx, "zones", 1)
	if err != nil {
		return err
	}
	namespace := namespaces[0]
	druid := b.Pods.Druid(namespace, "wiki")
	for i := range segments {
		druid.Publish("edits", fmt.Sprint(i), 1<<20)
	}
	// roll waits until each Historical has a ready pod that is not among the old ones.
	roll := func(version string, old map[types.UID]bool) (took time.Duration, mostZonesDown int, err error) {
		manifest, err := b.inZones(version)
		if err != nil {
			return 0, 0, err
		}
		start := time.Now()
		if err := b.Client.Apply(ctx, namespace, manifest); err != nil {
			return 0, 0, err
		}
		took, err = until(ctx, start, time.Hour, func() bool {
			time.Sleep(100 * time.Millisecond) // to leave the cores to what is measured
			ready, zonesDown := b.readyHistoricals(namespace)
			mostZonesDown = max(mostZonesDown, zonesDown)
			for uid := range ready {
				if old[uid] {
					return false
				}
			}
			return zonesDown == 0 && (old != nil || b.saysReady(namespace))
		})
		return took, mostZonesDown, err
	}
	if _, _, err := roll(oldVersion, nil); err != nil {
		return err
	}
	if err := sleep(ctx, pause); err != nil {
		return err
	}
	b.Pods.SetStartTime(namespace, podStartTime)
	old, _ := b.readyHistoricals(namespace)
	took, mostZonesDown, err := roll(newVersion, old)
	if err != nil {
		return err
	}
	fmt.Printf("restart of %d Historicals: %s, with pods of at most %d zones down at once\n", len(old), took, mostZonesDown)
	if gaps := druid.Gaps(); len(gaps) > 0 {
		return fmt.Errorf("queries could have missed rows: %s", strings.Join(gaps, "; "))
	}
	return nil
}

func (b *bench) readyHistoricals(namespace string) (ready map[types.UID]bool, zonesDown int) {
	ready, inZone := map[types.UID]bool{}, map[string]int{}
	pods, _ := b.pods.Pods(namespace).List(labels.Everything()) // a cache does not fail
	for _, pod := range pods {
		set, _, _ := api.SplitOrdinal(pod.Name)
		if _, zone, found := strings.Cut(set, "wiki-zone-"); found && !node.IsTask(pod) && node.IsReady(pod) && pod.DeletionTimestamp == nil {
			ready[pod.UID] = true
			inZone["zone-"+zone]++
		}
	}
	for _, zone := range zones {
		if inZone[zone] < podsInZone {
			zonesDown++
		}
	}
	return ready, zonesDown
}
