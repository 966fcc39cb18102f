package render

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

var serviceType = metav1.TypeMeta{APIVersion: "v1", Kind: "Service"}

func services(cluster *api.Cluster) []Object {
	objects := []Object{headlessService(cluster)}
	for _, role := range api.DruidRoles() {
		if servedBy := cluster.ServedBy(role); servedBy != "" {
			objects = append(objects, roleService(cluster, role, servedBy, cluster.Scheme()))
		}
	}
	if cluster.Ensemble != nil {
		objects = append(objects, roleService(cluster, api.ZooKeeper, api.ZooKeeper, clientPort))
	}
	return objects
}

// headlessService names pods that are not ready too: they announce themselves before they
// are, a draining worker must stay reachable, and no quorum could form otherwise.
func headlessService(cluster *api.Cluster) *corev1.Service {
	return &corev1.Service{
		TypeMeta:   serviceType,
		ObjectMeta: Meta(cluster.Identity, cluster.HeadlessService(), cluster.Labels()),
		Spec: corev1.ServiceSpec{
			ClusterIP: corev1.ClusterIPNone, PublishNotReadyAddresses: true, Selector: cluster.Labels(),
		},
	}
}

func roleService(cluster *api.Cluster, role, servedBy api.Role, port string) *corev1.Service {
	spec := cluster.Spec.Services[role]
	service := &corev1.Service{
		TypeMeta:   serviceType,
		ObjectMeta: Meta(cluster.Identity, cluster.Service(role), cluster.RoleLabels(role)),
		Spec: corev1.ServiceSpec{
			Type:                     corev1.ServiceType(spec.Type),
			Selector:                 cluster.RoleLabels(servedBy),
			Ports:                    []corev1.ServicePort{servicePort(port, cluster.Port(role))},
			LoadBalancerSourceRanges: spec.LoadBalancerSourceRanges,
		},
	}
	if needsSourceAddresses(cluster, role) {
		// Otherwise a node that passes a request on puts its own address in place of the caller's.
		service.Spec.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicyLocal
	}
	annotate(&service.ObjectMeta, spec.Annotations)
	return service
}

func servicePort(name string, port int32) corev1.ServicePort {
	return corev1.ServicePort{Name: name, Port: port, TargetPort: intstr.FromString(name), Protocol: corev1.ProtocolTCP}
}
