package api

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// Authentication says how Druid knows its callers.
type Authentication struct {
	// Users and passwords that Druid keeps in its metadata store.
	// +required
	Basic *BasicAuthentication `json:"basic"`
}

// BasicAuthentication seeds Druid's first two users. A later change to a Secret does not change them in Druid.
type BasicAuthentication struct {
	// The first password of the user admin.
	// +required
	AdminPasswordFrom *ValueFrom `json:"adminPasswordFrom"`
	// The password of the user druid_system, with which Druid's processes and the drains call Druid.
	// +required
	InternalPasswordFrom *ValueFrom `json:"internalPasswordFrom"`
	// The name under which the metadata store holds the users. Set it to keep those of an earlier installation. Default: basic.
	AuthenticatorName string `json:"authenticatorName,omitempty"`
	// The name under which the metadata store holds the roles. Default: basic.
	AuthorizerName string `json:"authorizerName,omitempty"`
}

// InternalUser is who Druid's processes and the drains call Druid as.
const InternalUser = "druid_system"

const chainProperty = "druid.auth.authenticatorChain"

// BasicAuthentication is nil unless it is on.
func (c *Cluster) BasicAuthentication() *BasicAuthentication {
	if c.Spec.Authentication == nil {
		return nil
	}
	return c.Spec.Authentication.Basic
}

// Authenticator is the authenticator's name in Druid.
func (b *BasicAuthentication) Authenticator() string { return cmp.Or(b.AuthenticatorName, "basic") }

// Authorizer is the authorizer's name in Druid.
func (b *BasicAuthentication) Authorizer() string { return cmp.Or(b.AuthorizerName, "basic") }

// securityName becomes part of a property's name, and of a URL.
var securityName = regexp.MustCompile(`^[A-Za-z][-_A-Za-z0-9]{0,62}$`)

func (r *resolver) authentication() {
	const field = "spec.authentication.basic"
	basic := r.BasicAuthentication()
	if basic == nil {
		if r.Spec.Authentication != nil {
			r.Add(field, "give it adminPasswordFrom and internalPasswordFrom", "is missing")
		}
		if i := slices.IndexFunc(r.Groups, hasOwnChain); i >= 0 {
			chain, _, _ := r.Groups[i].Setting(chainProperty)
			r.warn("%s: without spec.authentication, drains and spec.rules call Druid with no credentials", chain)
		}
		return
	}
	r.password(field+".adminPasswordFrom", basic.AdminPasswordFrom)
	r.password(field+".internalPasswordFrom", basic.InternalPasswordFrom)
	for _, name := range [][2]string{{".authenticatorName", basic.Authenticator()}, {".authorizerName", basic.Authorizer()}} {
		if !securityName.MatchString(name[1]) {
			r.Add(field+name[0], "start with a letter, and use letters, digits, '-' and '_'", "%s is not a plain name", Quote(name[1]))
		}
	}
	for _, g := range r.Groups {
		r.listKeeps(g, chainProperty, basic.Authenticator())
		r.listKeeps(g, "druid.auth.authorizers", basic.Authorizer())
	}
}

func hasOwnChain(g *Group) bool {
	_, chain, ok := g.Setting(chainProperty)
	return ok && strings.Join(strings.Fields(chain), "") != `["allowAll"]`
}

func (r *resolver) password(field string, from *ValueFrom) {
	if from == nil {
		r.Add(field, "name a Secret's key in secretKeyRef", "is missing")
	}
	r.secretFrom(field, from)
}

// listKeeps refuses a list of the user's that would lock Druid's own processes out.
func (r *resolver) listKeeps(g *Group, property, name string) {
	var names []string
	if field, value, _ := g.Setting(property); json.Unmarshal([]byte(value), &names) == nil && !slices.Contains(names, name) {
		r.Add(field, "put "+Quote(name)+" first in the list", "leaves out %s, which Druid's processes use to call each other", Quote(name))
	}
}
