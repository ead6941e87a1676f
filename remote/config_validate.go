package remote

import (
	"cmp"
	"errors"
	"reflect"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"

	"github.com/go-playground/validator/v10"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/originhttp"
)

var (
	plainName    = regexp.MustCompile(`^[A-Za-z0-9._-]{1,64}$`)
	slotName     = regexp.MustCompile(`^[A-Za-z0-9._/-]{1,128}$`)
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,127}$`)
	plainText    = regexp.MustCompile(`^([!-~]([ -~]*[!-~])?)?$`)
)

const nameRule = "1 to 64 letters, digits, dots, underscores or hyphens"

// Validate returns a [*ConfigError] with every rule that c breaks. A provider's
// adapter must be one of adapters, or the generic one. Validate reads no store
// and contacts nobody, so a reference without a binding passes.
func (c Config) Validate(adapters ...Adapter) error {
	var r report
	r.validate(nil, c, adapters)
	return r.err(nil)
}

func (r *report) validate(path keyPath, c Config, given []Adapter) {
	adapters := map[string]Adapter{defaultAdapter: Generic()}
	for _, adapter := range given {
		adapters[adapter.Name()] = adapter
	}
	providers := sortedKeys(c.Providers)
	slots := map[credentials.Key]keyPath{}
	for _, name := range providers {
		at, provider := path.to("providers", name), c.Providers[name]
		r.validateProvider(at, provider, adapters)
		r.validateBindings(at.to("credential_bindings"), provider, slots)
		r.validateName(at, name)
	}
	for _, zero := range r.zeros {
		provider := c.Providers[zero[len(path)+1]]
		if zero[len(zero)-1] != "max_sessions" || !ownsCapacity(adapters[provider.Adapter]) {
			r.add(zero, "0 is not a limit; leave the key out to get the default")
		}
	}
	for _, name := range sortedKeys(c.Targets) {
		at, target := path.to("targets", name), c.Targets[name]
		r.validateFields(at, target)
		if _, ok := c.Providers[target.Provider]; !ok && !r.full() {
			r.add(at.to("provider"), "is not among the providers; %s", choices(target.Provider, providers))
		}
		if isModelPattern(target.Device.Model) {
			r.validatePattern(at.to("device", "model"), target.Device.Model)
		}
		if isVersionPattern(target.Device.OSVersion) {
			r.validatePattern(at.to("device", "os_version"), target.Device.OSVersion)
		}
		r.validateExtensions(at.to("capability_extensions"), target.CapabilityExtensions)
		r.validateName(at, name)
	}
}

func (r *report) validateName(path keyPath, name string) {
	if !plainName.MatchString(name) {
		r.add(path, "a name is "+nameRule)
	}
}

// validatePattern refuses what [Identity.Check] could confirm for no device, so
// that each session would be paid for and then rejected.
func (r *report) validatePattern(path keyPath, pattern string) {
	if len(pattern) > 128 {
		return // The field's own rule has refused it.
	}
	if _, err := syntax.Parse(pattern, syntax.Perl); err != nil {
		r.add(path, "is not a regular expression in Go's syntax, which has no lookahead; write any text as .* and list alternatives as (a|b)")
	}
}

func ownsCapacity(adapter Adapter) bool {
	owner, ok := adapter.(CapacityOwner)
	return ok && owner.OwnsCapacity()
}

func (r *report) validateProvider(path keyPath, p Provider, adapters map[string]Adapter) {
	adapter := adapters[cmp.Or(p.Adapter, defaultAdapter)]
	if ownsCapacity(adapter) {
		p.Limits.MaxSessions = 0
	}
	r.validateFields(path, p)
	r.validateEndpoint(path.to("endpoint"), p.Endpoint)
	r.validateEndpoint(path.to("api_endpoint"), p.APIEndpoint)
	r.validateAuthentication(path.to("authentication"), p.Authentication)
	r.validateTunnel(path.to("tunnel"), p.Tunnel, adapter)
	for _, udid := range sortedKeys(p.TrustedDevices) {
		at, device := path.to("trusted_devices", udid), p.TrustedDevices[udid]
		if device.Kind == "" || device.Kind == DeviceAny {
			r.add(at.to("kind"), "must say what the device is: physical or emulated")
		}
		r.validateFields(at, device)
		if udid == "" || len(udid) > 128 || !plainText.MatchString(udid) {
			r.add(at, "a udid is 1 to 128 printable ASCII characters without outer spaces")
		}
	}
	if adapter == nil {
		r.add(path.to("adapter"), "is not an adapter of this program; %s", choices(p.Adapter, sortedKeys(adapters)))
	} else if checker, ok := adapter.(OptionsChecker); ok {
		if err := checker.CheckOptions(p.Options); err != nil {
			r.add(path.to("options"), "%v", err)
		}
	} else if len(p.Options) > 0 {
		r.add(path.to("options"), "the %s adapter takes no options; capabilities go in a target's capability_extensions", adapter.Name())
	}
	for _, key := range sortedKeys(p.Options) {
		if namesCredential(key) {
			r.add(path.to("options", key), carriesCredential)
		}
	}
}

func (r *report) validateEndpoint(path keyPath, endpoint string) {
	if endpoint == "" {
		return
	}
	if strings.Contains(endpoint, "${") || strings.HasPrefix(endpoint, "$") {
		r.add(path, "variables are not expanded in this file; write the URL out")
	} else if _, err := originhttp.Parse(endpoint); err != nil {
		r.add(path, "%v", err)
	} else if strings.ContainsAny(endpoint, " \u00a0") {
		r.add(path, "must not have spaces")
	}
}

func (r *report) validateAuthentication(path keyPath, a Authentication) {
	kind := cmp.Or(a.Kind, AuthNone)
	if kind != AuthNone && kind != AuthBasic && kind != AuthBearer {
		return
	}
	for _, field := range []struct {
		key, ref string
		kind     AuthenticationKind
	}{
		{"username_ref", a.UsernameRef, AuthBasic},
		{"password_ref", a.PasswordRef, AuthBasic},
		{"token_ref", a.TokenRef, AuthBearer},
	} {
		switch at := path.to(field.key); {
		case field.kind != kind && field.ref != "":
			r.add(at, "belongs to kind %s, but the kind is %s", field.kind, kind)
		case field.kind == kind && field.ref == "":
			r.add(at, "is required with kind %s", kind)
		case field.kind == kind && !plainName.MatchString(field.ref):
			r.add(at, "must be a name for the credential, not its value: "+nameRule)
		}
	}
}

// validateBindings notes in slots which binding uses each keychain item.
func (r *report) validateBindings(path keyPath, p Provider, slots map[credentials.Key]keyPath) {
	origin := p.Origin()
	for _, ref := range sortedKeys(p.CredentialBindings) {
		at, binding := path.to(ref), p.CredentialBindings[ref]
		r.validateBinding(at, binding)
		if binding.Store == credentials.StoreKeychain && origin != "" {
			key := credentials.Key{Origin: origin, Slot: binding.Slot}
			if first, taken := slots[key]; taken {
				r.add(at.to("slot"), "is also the slot of %s, at the same origin; give each its own", first)
			} else {
				slots[key] = at
			}
		}
		r.validateName(at, ref)
	}
}

func (r *report) validateBinding(path keyPath, b credentials.Binding) {
	stores := []string{string(credentials.StoreEnvironment), string(credentials.StoreKeychain), string(credentials.StoreSession)}
	switch b.Store {
	case credentials.StoreEnvironment:
		if !variableName.MatchString(b.Slot) {
			r.add(path.to("slot"), "must name a variable, without $ and not by its value: up to 128 letters, digits or underscores, and no digit first")
		}
	case credentials.StoreKeychain, credentials.StoreSession:
		if !slotName.MatchString(b.Slot) && (b.Slot != "" || b.Store == credentials.StoreKeychain) {
			r.add(path.to("slot"), "must be 1 to 128 letters, digits, dots, underscores, hyphens or slashes")
		}
	case "":
		r.add(path.to("store"), "is required; %s", choices("", stores))
	case "keychain", "secrets_file":
		r.add(path.to("store"), "is not a store here; did you mean %s?", credentials.StoreKeychain)
	default:
		r.add(path.to("store"), "is not a store; %s", choices(string(b.Store), stores))
	}
}

var fieldRules = sync.OnceValue(func() *validator.Validate {
	rules := validator.New()
	rules.RegisterTagNameFunc(fieldKey)
	// Registration fails only for an empty tag or a nil function.
	_ = rules.RegisterValidation("text", func(field validator.FieldLevel) bool {
		return plainText.MatchString(field.Field().String())
	})
	return rules
})

// validateFields applies the `validate` tags of a struct.
func (r *report) validateFields(path keyPath, fields any) {
	failures, _ := errors.AsType[validator.ValidationErrors](fieldRules().Struct(fields))
	for _, failure := range failures {
		r.add(path.to(strings.Split(failure.Namespace(), ".")[1:]...), "%s", fieldMessage(failure))
	}
}

func fieldMessage(failure validator.FieldError) string {
	switch failure.Tag() {
	case "required":
		return "is required"
	case "text":
		return "must be printable ASCII without outer spaces; look for curly quotes, long dashes and no-break spaces"
	case "oneof":
		return "is not a known value; " + choices(reflect.ValueOf(failure.Value()).String(), strings.Fields(failure.Param()))
	case "min":
		return "must be at least " + failure.Param()
	}
	if failure.Kind() == reflect.String {
		return "must be at most " + failure.Param() + " characters"
	}
	return "must be at most " + failure.Param()
}
