// Package volumes grows disks without restarting their pods, and deletes them when asked to.
//
// A volume whose spec is larger than a claim or than the StatefulSet's template goes through:
//
//	Growing    a Job patches the claims, then deletes the StatefulSet and leaves its pods;
//	           its successor, recorded with the Job, has the new template and adopts them
//	Resizing   the claims ask for the size, and the storage driver has yet to grant it
//
// A shrink, another class or access mode, a class without expansion, and adding or dropping a
// volume under running pods are refused for that volume alone. Sizes are compared as quantities.
package volumes

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/draft"
	"druid-hooks.dev/druid-hooks/hooks/observe"
)

// Settle makes the cluster's volumes what they can be, given the disks that exist, before anything
// is rendered from them. What the spec leaves open, or may not change, gets its live value.
func Settle(d *draft.Draft) {
	for _, g := range d.Cluster.AllGroups() {
		live := d.World.Live(g.StatefulSet)
		if live != nil && !live.Empty() {
			keepVolumeSet(d, g, live)
		}
		for i := range g.Volumes {
			v := &g.Volumes[i]
			if v.Ephemeral {
				continue
			}
			claims := claimsOf(d, g, v.Name)
			count, templateSize := g.Replicas, v.Size
			if template := templateOf(live, v.Name); template != nil {
				settle(d, v, template, claims, live)
				count, templateSize = max(count, live.Resting()), size(template)
			} else if !v.SizeGiven && len(claims) > 0 {
				v.Size = slices.MinFunc(claims, func(a, b *observe.Claim) int { return compare(a.Request(), b.Request()) }).Request()
				templateSize = v.Size
			}
			v.Granted = granted(claims, count, templateSize)
		}
	}
}

func compare(a, b resource.Quantity) int { return a.Cmp(b) }

func size(template *corev1.PersistentVolumeClaim) resource.Quantity {
	return *template.Spec.Resources.Requests.Storage()
}

func templateOf(live *observe.StatefulSet, name string) *corev1.PersistentVolumeClaim {
	if live == nil {
		return nil
	}
	return live.ClaimTemplate(name)
}

// claimsOf lists a volume's claims, those left by a scale-in too.
func claimsOf(d *draft.Draft, g *api.Group, volume string) []*observe.Claim {
	return slices.DeleteFunc(slices.Clone(d.World.ClaimsOf(volume, g.StatefulSet)), func(claim *observe.Claim) bool {
		return claim.Terminating() || (claim.Anothers(d.Identity) && g.Spec.StatefulSetName == "")
	})
}

func refuse(d *draft.Draft, reason, field, format string, args ...any) {
	d.Report(api.VolumesReady, draft.Stuck, reason, "%s: %s", field, fmt.Sprintf(format, args...))
}

func settle(d *draft.Draft, v *api.Volume, template *corev1.PersistentVolumeClaim, claims []*observe.Claim, live *observe.StatefulSet) {
	// With no pods and no claims there is nothing that a change could contradict.
	vacant := len(claims) == 0 && live.Empty()
	allClaims := func(have func(*observe.Claim) bool) bool {
		return vacant || (len(claims) > 0 && !slices.ContainsFunc(claims, func(c *observe.Claim) bool { return !have(c) }))
	}
	const newGroup = "put it back, or add a new group and remove this one"
	liveSize, liveClass, liveModes := size(template), template.Spec.StorageClassName, template.Spec.AccessModes
	refused := false
	if v.Class != nil && !sameClass(v.Class, liveClass) && !allClaims(func(c *observe.Claim) bool { return c.Class() == *v.Class }) {
		refused = true
		refuse(d, "ClassChangeRefused", v.Field+".storageClassName", "cannot change from %s to %q, because a claim keeps its class; %s", className(liveClass, claims), *v.Class, newGroup)
	}
	if v.AccessModes != nil && !slices.Equal(v.AccessModes, liveModes) && !allClaims(func(c *observe.Claim) bool { return slices.Equal(c.Spec.AccessModes, v.AccessModes) }) {
		refused = true
		refuse(d, "AccessModeChangeRefused", v.Field+".accessModes", "cannot change from %v to %v, because a claim keeps its modes; %s", liveModes, v.AccessModes, newGroup)
	}
	if i := slices.IndexFunc(claims, func(c *observe.Claim) bool { return compare(v.Size, c.Capacity()) < 0 }); i >= 0 && v.SizeGiven && compare(v.Size, liveSize) < 0 {
		refused = true
		capacity := claims[i].Capacity()
		refuse(d, "ShrinkRefused", v.Field+".size", "cannot shrink from %s to %s, because the claim %s has %s and disks only grow; %s", &liveSize, &v.Size, claims[i].Name, &capacity, newGroup)
	}
	if refused || !v.SizeGiven {
		v.Size = liveSize
	}
	if refused || v.Class == nil {
		v.Class = liveClass
	}
	if refused || v.AccessModes == nil {
		v.AccessModes = liveModes
	}
}

func sameClass(a, b *string) bool { return a == b || (a != nil && b != nil && *a == *b) }

func className(class *string, claims []*observe.Claim) string {
	switch {
	case class != nil:
		return fmt.Sprintf("%q", *class)
	case len(claims) > 0:
		return fmt.Sprintf("%q", claims[0].Class())
	}
	return "the default class"
}

// granted is the smallest disk among count pods. Some drivers report far more capacity
// than was asked for, so a claim counts for no more than its request.
func granted(claims []*observe.Claim, count int32, templateSize resource.Quantity) resource.Quantity {
	var sizes []resource.Quantity
	for _, claim := range claims {
		if claim.Ordinal >= count {
			continue
		}
		disk := claim.Request()
		if capacity := claim.Capacity(); !capacity.IsZero() && compare(capacity, disk) < 0 {
			disk = capacity
		}
		sizes = append(sizes, disk)
	}
	if len(sizes) < max(int(count), 1) {
		sizes = append(sizes, templateSize)
	}
	return slices.MinFunc(sizes, compare)
}

// keepVolumeSet undoes the adding and dropping of claims. Kubernetes cannot roll either through running pods.
func keepVolumeSet(d *draft.Draft, g *api.Group, live *observe.StatefulSet) {
	const remedy = "set spec.stopped, or the group's replicas to 0, until the change has been made"
	pod := &live.Spec.Template.Spec
	var kept []api.Volume
	for _, v := range g.Volumes {
		if !v.Ephemeral && live.ClaimTemplate(v.Name) == nil {
			refuse(d, "VolumeSetChangeRefused", v.Field, "a claim cannot be added while the group has pods; %s", remedy)
			i := slices.IndexFunc(pod.Volumes, func(other corev1.Volume) bool { return other.Name == v.Name })
			if i < 0 || pod.Volumes[i].EmptyDir == nil || pod.Volumes[i].EmptyDir.SizeLimit == nil {
				continue
			}
			v.Ephemeral, v.Size, v.Granted = true, *pod.Volumes[i].EmptyDir.SizeLimit, *pod.Volumes[i].EmptyDir.SizeLimit
		}
		kept = append(kept, v)
	}
	g.Volumes = kept
	for _, template := range live.Spec.VolumeClaimTemplates {
		v := g.Volume(template.Name)
		if v != nil && !v.Ephemeral {
			continue
		}
		field := api.Key(g.Field+".volumes", template.Name)
		refuse(d, "VolumeSetChangeRefused", field, "a claim cannot be dropped while the group has pods; %s. The claims themselves are kept", remedy)
		if v != nil {
			v.Ephemeral, v.SizeGiven = false, false
		} else {
			g.AddVolume(api.Volume{Name: template.Name, Field: field, MountPath: mountPath(pod, template.Name)})
		}
	}
	g.PlaceCache()
}

func mountPath(pod *corev1.PodSpec, volume string) string {
	for _, container := range pod.Containers {
		for _, mount := range container.VolumeMounts {
			if mount.Name == volume {
				return mount.MountPath
			}
		}
	}
	return api.MountRoot + "/" + volume
}
