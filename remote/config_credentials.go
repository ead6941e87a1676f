package remote

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/originhttp"
)

// Credentials are the values behind a provider's [Authentication].
type Credentials struct {
	Kind               AuthenticationKind
	Username, Password credentials.Secret // for AuthBasic
	Token              credentials.Secret // for AuthBearer
}

// Credentials resolves the references of the provider called name. The error
// covers every reference that failed, and [Provider.CheckBindings].
func (p Provider) Credentials(ctx context.Context, name string, stores credentials.Stores) (Credentials, error) {
	var failures []error
	values := map[string]credentials.Secret{}
	for _, ref := range p.References(name) {
		secret, err := stores.Resolve(ctx, ref)
		values[ref.Name] = secret
		failures = append(failures, err)
	}
	auth := p.withDefaults().Authentication
	failures = append(failures, p.CheckBindings(name))
	if strings.Contains(values[auth.UsernameRef].Reveal(), ":") {
		failures = append(failures, fault.Errorf(credentials.ErrInvalid, "credential %s of provider %s has a colon, which a username cannot have; keep the username and the key apart", auth.UsernameRef, name))
	}
	if err := errors.Join(failures...); err != nil {
		return Credentials{}, err
	}
	return Credentials{Kind: auth.Kind, Username: values[auth.UsernameRef], Password: values[auth.PasswordRef], Token: values[auth.TokenRef]}, nil
}

// CheckBindings returns [ErrConfigInvalid] if the provider called name has a
// binding that no reference uses, which is usually a misspelt one. Such a
// provider loads, but gets no session.
func (p Provider) CheckBindings(name string) error {
	unused := slices.DeleteFunc(sortedKeys(p.CredentialBindings), func(bound string) bool {
		return slices.Contains(p.Authentication.references(), bound)
	})
	if len(unused) == 0 {
		return nil
	}
	return fault.Errorf(ErrConfigInvalid, "provider %s binds %s, which its authentication does not name; remove the binding or correct its name", name, strings.Join(unused, " and "))
}

// References lists the credentials that the provider called name needs, bound or not.
func (p Provider) References(name string) []credentials.Reference {
	var refs []credentials.Reference
	for _, ref := range p.Authentication.references() {
		refs = append(refs, credentials.Reference{Provider: name, Origin: p.Origin(), Name: ref, Binding: p.CredentialBindings[ref]})
	}
	return refs
}

func (a Authentication) references() []string {
	switch a.Kind {
	case AuthBasic:
		return slices.Compact([]string{a.UsernameRef, a.PasswordRef})
	case AuthBearer:
		return []string{a.TokenRef}
	}
	return nil
}

// Origin returns the endpoint's scheme, host and port, in lower case and
// without a default port. It is "" if the endpoint is invalid.
func (p Provider) Origin() string {
	u, err := originhttp.Parse(p.Endpoint)
	if err != nil {
		return ""
	}
	return originhttp.Origin(u)
}

// LocalGrid reports whether the endpoint is plain http, which is allowed only
// for a grid on this machine. Show that wherever the provider is listed.
func (p Provider) LocalGrid() bool { return strings.HasPrefix(p.Origin(), "http:") }

// References lists the credentials of every provider, sorted by provider.
func (c Config) References() []credentials.Reference {
	var refs []credentials.Reference
	for _, name := range sortedKeys(c.Providers) {
		refs = append(refs, c.Providers[name].References(name)...)
	}
	return refs
}

// EnvironmentVariables lists the variables that c binds, for
// [credentials.Environment.Capture].
func (c Config) EnvironmentVariables() []string {
	var variables []string
	for _, ref := range c.References() {
		if ref.Binding.Store == credentials.StoreEnvironment {
			variables = append(variables, ref.Binding.Slot)
		}
	}
	slices.Sort(variables)
	return slices.Compact(variables)
}
