package node

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
)

// The StorageClasses that Storage creates. It binds claims of any other class too.
const (
	// StandardClass is the default, and allows expansion.
	StandardClass = "standard"
	// FixedClass does not allow expansion.
	FixedClass = "fixed"
)

// ClaimMode is how the driver treats one claim.
type ClaimMode string

// The modes. Each that holds a resize leaves the claim's capacity as it is.
const (
	Grant                   ClaimMode = ""
	Unbound                 ClaimMode = "Unbound"
	NeverGrant              ClaimMode = "NeverGrant"
	Resizing                          = ClaimMode(corev1.PersistentVolumeClaimResizing)
	FileSystemResizePending           = ClaimMode(corev1.PersistentVolumeClaimFileSystemResizePending)
)

// HeldMessage is the message of the condition on a claim whose resize is held.
const HeldMessage = "the test driver is holding this resize"

// Storage is a storage driver with no disks: it binds claims and grants resizes.
type Storage struct {
	client kubernetes.Interface
	claims corelisters.PersistentVolumeClaimLister
	loop   *Loop
	modes  table[cache.ObjectName, ClaimMode]
}

// StartStorage runs the driver until ctx ends.
func StartStorage(ctx context.Context, client kubernetes.Interface) (*Storage, error) {
	for name, standard := range map[string]bool{StandardClass: true, FixedClass: false} {
		class := &storagev1.StorageClass{
			ObjectMeta:           metav1.ObjectMeta{Name: name},
			Provisioner:          "druid-hooks.dev/test",
			AllowVolumeExpansion: &standard,
		}
		if standard {
			class.Annotations = map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}
		}
		if _, err := client.StorageV1().StorageClasses().Create(ctx, class, metav1.CreateOptions{}); err != nil {
			return nil, err
		}
	}
	factory := informers.NewSharedInformerFactory(client, 0)
	claims := factory.Core().V1().PersistentVolumeClaims()
	loop, err := NewLoop(claims.Informer())
	if err != nil {
		return nil, err
	}
	s := &Storage{client: client, claims: claims.Lister(), loop: loop}
	factory.Start(ctx.Done())
	loop.Run(ctx, s.reconcile)
	return s, nil
}

// Set changes how a claim is treated. The claim need not exist yet.
func (s *Storage) Set(namespace, claim string, mode ClaimMode) {
	s.modes.set(cache.NewObjectName(namespace, claim), mode)
	s.loop.Revisit(namespace)
}

func (s *Storage) reconcile(ctx context.Context, name cache.ObjectName) error {
	cached, err := s.claims.PersistentVolumeClaims(name.Namespace).Get(name.Name)
	if err != nil {
		return err
	}
	mode, _ := s.modes.get(name)
	if cached.DeletionTimestamp != nil || mode == Unbound {
		return nil
	}
	claims := s.client.CoreV1().PersistentVolumeClaims(name.Namespace)
	claim := cached.DeepCopy()
	if claim.Spec.VolumeName == "" {
		claim.Spec.VolumeName = "pvc-" + string(claim.UID)
		_, err := claims.Update(ctx, claim, metav1.UpdateOptions{})
		return err
	}
	advance(claim, mode)
	if equality.Semantic.DeepEqual(claim.Status, cached.Status) {
		return nil
	}
	_, err = claims.UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	return err
}

func advance(claim *corev1.PersistentVolumeClaim, mode ClaimMode) {
	status, requested := &claim.Status, *claim.Spec.Resources.Requests.Storage()
	switch {
	case status.Phase != corev1.ClaimBound, mode == Grant && requested.Cmp(*status.Capacity.Storage()) > 0:
		*status = corev1.PersistentVolumeClaimStatus{
			Phase: corev1.ClaimBound, AccessModes: claim.Spec.AccessModes,
			Capacity: corev1.ResourceList{corev1.ResourceStorage: requested},
		}
	case mode == NeverGrant, requested.Cmp(*status.Capacity.Storage()) <= 0:
		status.Conditions = nil
	case len(status.Conditions) == 0 || ClaimMode(status.Conditions[0].Type) != mode:
		status.Conditions = []corev1.PersistentVolumeClaimCondition{{
			Type: corev1.PersistentVolumeClaimConditionType(mode), Status: corev1.ConditionTrue,
			LastTransitionTime: metav1.Now(), Message: HeldMessage,
		}}
	}
}
