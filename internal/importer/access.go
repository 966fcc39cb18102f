package importer

import (
	"encoding/json"
	"slices"

	"druid-hooks.dev/druid-hooks/hooks/api"
)

// authentication names Druid's basic security in the spec, so that drains can log in.
// The old names of the authenticator and authorizer stay: users and roles are stored under them.
func (c *conversion) authentication() {
	const chainProperty, escalator = "druid.auth.authenticatorChain", "druid.escalator."
	lead := c.first(api.Coordinator)
	var chain []string
	if !lead.had[chainProperty] ||
		(json.Unmarshal([]byte(lead.text(chainProperty)), &chain) == nil && slices.Equal(chain, []string{"allowAll"})) {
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
	c.note(ToDo, lead.properties[chainProperty].field,
		"the authenticators are kept, but drains and decommissioning can log in only through spec.authentication")
}
