package importer

import (
	"cmp"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

// authentication names Druid's basic security in the spec, so that drains can log in.
// The old names of the authenticator and authorizer stay: users and roles are stored under them.
func (c *conversion) authentication() {
	const chainProperty, escalator = "druid.auth.authenticatorChain", "druid.escalator."
	lead := c.first(api.Coordinator)
	var chain []string
	if !lead.had[chainProperty] || (json.Unmarshal([]byte(lead.text(chainProperty)), &chain) == nil && slices.Equal(chain, []string{"allowAll"})) {
		return
	}
	for _, name := range chain {
		authenticator := "druid.auth.authenticator." + name + "."
		admin, internal := authenticator+"initialAdminPassword", escalator+"internalClientPassword"
		if lead.text(authenticator+"type") != "basic" || lead.text(escalator+"internalClientUsername") != api.InternalUser ||
			!c.fromSecret(lead, admin) || !c.fromSecret(lead, internal) {
			continue
		}
		c.spec.Authentication = &api.Authentication{Basic: &api.BasicAuthentication{
			AuthenticatorName: name, AuthorizerName: lead.text(escalator + "authorizerName"),
			AdminPasswordFrom: c.absorbReference(lead, admin), InternalPasswordFrom: c.absorbReference(lead, internal),
		}}
		return
	}
	c.note(ToDo, lead.properties[chainProperty].field, "the authenticators are kept, but drains and decommissioning can log in only through spec.authentication")
}

// services carries over the one Service of a role that is reached from outside.
func (c *conversion) services(n *node) {
	field := "spec.services"
	if n.old.Services != nil {
		field = n.field + ".services"
	}
	for _, old := range listOr(n.old.Services, c.source.Services) {
		_, taken := c.spec.Services[n.role]
		if taken || (old.Spec.Type != corev1.ServiceTypeLoadBalancer && old.Spec.Type != corev1.ServiceTypeNodePort) {
			c.note(LeftOut, field, "each role gets one Service, %s-<role>, on Druid's usual port; point clients there", c.Cluster.Name)
			continue
		}
		put(&c.spec.Services, n.role, api.ServiceSpec{
			Type: string(old.Spec.Type), Annotations: texts(c.withoutSecrets(field, old.Annotations)), LoadBalancerSourceRanges: old.Spec.LoadBalancerSourceRanges,
		})
		c.note(ToDo, field, "only the type, annotations and source ranges are kept; the Service %s is new, on port %d, so its outside address changes",
			api.IdentityOf(c.Cluster).Service(n.role), n.role.Port())
	}
}

// ingress carries over an Ingress that sends all of one host to the Router, which is what ours does.
func (c *conversion) ingress(n *node) {
	old, field := n.old.Ingress, n.field+".ingress"
	if old == nil {
		if len(n.old.IngressAnnotations) > 0 {
			c.note(LeftOut, field+"Annotations", "had no effect without an ingress")
		}
		return
	}
	whole := len(old.Rules) == 1 && old.Rules[0].Host != "" && old.Rules[0].HTTP != nil && len(old.Rules[0].HTTP.Paths) == 1 &&
		slices.Contains([]string{"", "/", "/*"}, old.Rules[0].HTTP.Paths[0].Path) && len(old.TLS) <= 1 && old.DefaultBackend == nil
	if !whole || c.spec.Ingress != nil || n.role != c.first(api.Router, api.Broker).role || (len(old.TLS) == 1 && old.TLS[0].SecretName == "") {
		c.note(ToDo, field, "spec.ingress sends all of one host to the Router; write this Ingress yourself, to the Service %s", api.IdentityOf(c.Cluster).Service(n.role))
		return
	}
	c.spec.Ingress = &api.IngressSpec{
		Host: old.Rules[0].Host, ClassName: *cmp.Or(old.IngressClassName, new("")),
		Annotations: texts(c.withoutSecrets(field+"Annotations", n.old.IngressAnnotations)),
	}
	if len(old.TLS) == 1 {
		c.spec.Ingress.TLSSecretName = old.TLS[0].SecretName
	}
	c.note(Changed, field, "becomes spec.ingress, a new Ingress, whose address may differ")
}

func texts(values map[string]string) (converted map[string]api.Text) {
	for key, value := range values {
		put(&converted, key, api.Text(value))
	}
	return converted
}
