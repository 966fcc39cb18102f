package node

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// State is a stage of a pod's life that a test can prolong.
type State int

// The states.
const (
	// Pending keeps a pod from being scheduled.
	Pending State = iota
	// Unready fails a pod's readiness probe, even if it has passed before.
	Unready
	// Terminating keeps a deleted pod from going.
	Terminating
	// Crashing has a pod's first container end again and again, with CrashMessage.
	Crashing
)

// Match picks pods. config is the text of the ConfigMaps that the pod started with.
type Match func(pod *corev1.Pod, config string) bool

// Named matches pods by name.
func Named(names ...string) Match {
	return func(pod *corev1.Pod, _ string) bool { return slices.Contains(names, pod.Name) }
}

// ConfigContains matches the pods that started with text in their config.
func ConfigContains(text string) Match {
	return func(_ *corev1.Pod, config string) bool { return strings.Contains(config, text) }
}

type hold struct {
	namespace string
	state     State
	match     Match
}

// Hold keeps the matching pods, present and future, in a state until release is called.
func (p *Pods) Hold(namespace string, state State, match Match) (release func()) {
	added := &hold{namespace, state, match}
	change := func(edit func([]*hold) []*hold) {
		p.holdsMutex.Lock()
		defer p.holdsMutex.Unlock()
		p.holds = edit(p.holds)
		p.loop.Revisit(namespace)
	}
	change(func(holds []*hold) []*hold { return append(holds, added) })
	return func() {
		change(func(holds []*hold) []*hold { return slices.DeleteFunc(holds, func(h *hold) bool { return h == added }) })
	}
}

func (p *Pods) held(pod *corev1.Pod, config string, state State) bool {
	p.holdsMutex.Lock()
	defer p.holdsMutex.Unlock()
	return slices.ContainsFunc(p.holds, func(h *hold) bool {
		return h.namespace == pod.Namespace && h.state == state && h.match(pod, config)
	})
}
