package api

import (
	"fmt"
	"time"
)

// RolloutSpec says how pods are restarted.
type RolloutSpec struct {
	// How long a restarted pod must stay ready before the next one is taken down. Default: 10.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=3600
	MinReadySeconds *int32 `json:"minReadySeconds,omitempty"`
}

const (
	defaultMinReadySeconds = 10
	mostMinReadySeconds    = 3600
)

func (r *resolver) rollout() {
	r.MinReadySeconds = defaultMinReadySeconds
	switch seconds := r.Spec.Rollout.MinReadySeconds; {
	case seconds == nil:
	case *seconds < 0 || *seconds > mostMinReadySeconds:
		r.Add("spec.rollout.minReadySeconds", fmt.Sprintf("use 0 to %d", mostMinReadySeconds), "%d is out of range", *seconds)
	default:
		r.MinReadySeconds = *seconds
	}
}

// ProgressDeadlineOf needs no valid spec.
func ProgressDeadlineOf(spec *Spec) time.Duration {
	return new(Faults).duration("", spec.ProgressDeadline, DefaultProgressDeadline)
}
