package simulation

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// quotaNames are the kinds that can be refused, as a ResourceQuota counts them.
var quotaNames = map[string]corev1.ResourceName{
	kindConfigMap: "configmaps", kindSet: "count/statefulsets.apps", kindService: "services", kindJob: "count/jobs.batch",
	kindPod: "pods", kindClaim: "persistentvolumeclaims", kindPolicy: "count/networkpolicies.networking.k8s.io",
}

// admission is what the API server will not create, and what it has said about that.
type admission struct {
	// refused is the kind of which no more can be created, or "".
	refused string
	// unwritable is a kind to which every write of Metacontroller is lost, or "".
	unwritable string
	// warnings holds each object's latest warning event.
	warnings map[types.UID]string
	// missing are the children that were refused in the last sync.
	missing []*object
}

func (s *simulation) refuseOrAdmit() {
	if s.refused != "" {
		s.admitAll()
		return
	}
	kind := pick(s, kindConfigMap, kindConfigMap, kindSet, kindSet, kindJob, kindJob, kindPod, kindPod, kindService, kindClaim,
		kindPolicy)
	s.refuse(kind, pick(s, true, false))
}

// refuse uses a ResourceQuota that is below its use, or else an admission rule, which no client can look up.
func (s *simulation) refuse(kind string, byQuota bool) {
	s.logf("admits no new %s; by a quota: %t", kind, byQuota)
	if s.refused = kind; !byQuota {
		return
	}
	amount := func(text string) corev1.ResourceList {
		return corev1.ResourceList{quotaNames[kind]: resource.MustParse(text)}
	}
	s.put(&object{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kindQuota}, ObjectMeta: metav1.ObjectMeta{Name: "limits"},
		Spec: encode(corev1.ResourceQuotaSpec{Hard: amount("1")}), Status: corev1.ResourceQuotaStatus{Hard: amount("1"),
			Used: amount("2")},
	})
}

func (s *simulation) admitAll() {
	if s.refused != "" {
		s.logf("admits everything")
	}
	s.refused, s.unwritable = "", ""
	for _, quota := range s.store[kindQuota] {
		s.remove(quota)
	}
}

// admits says whether an object can be created, and otherwise gives its owner a warning event.
func (s *simulation) admits(kind, name string, owner types.UID) bool {
	if kind == s.refused {
		s.warnings[owner] = fmt.Sprintf("the %s %s is forbidden", kind, name)
	}
	return kind != s.refused
}
