package simulation

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	expandableClass = "standard"
	fixedClass      = "fixed"
)

func (o *object) request() resource.Quantity { return *o.claim.Resources.Requests.Storage() }

func (o *object) capacity() resource.Quantity {
	disk := o.disk()
	return *disk.Capacity.Storage()
}

func less(a, b resource.Quantity) bool { return a.Cmp(b) < 0 }

// runStorage binds claims and grants resizes.
func (s *simulation) runStorage() {
	for _, claim := range s.store[kindClaim].sorted() {
		refused := s.driverDown && claim.disk().Phase == corev1.ClaimBound
		if less(claim.capacity(), claim.request()) && !refused && !s.unlucky(3) {
			s.setStatus(claim,
				corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, Capacity: claim.claim.Resources.Requests})
		}
	}
}

// resize is the API server's validation and admission of a new request.
func (s *simulation) resize(claim *object, size resource.Quantity) error {
	grows := less(claim.request(), size)
	switch {
	case claim.disk().Phase != corev1.ClaimBound:
		return errors.New("only a bound claim can be resized")
	case !grows && !less(claim.capacity(), size):
		return errors.New("a request must stay above the capacity")
	case grows && *claim.claim.StorageClassName != expandableClass:
		return errors.New("its class does not allow expansion")
	case grows && s.quota:
		return errors.New("exceeded quota")
	}
	s.checkResize(claim, size)
	s.logf("resizes %s to %s", claim, &size)
	spec := *claim.claim
	spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: size}
	next := claim.edit()
	next.claim, next.Spec = &spec, encode(&spec)
	s.put(next)
	return nil
}
