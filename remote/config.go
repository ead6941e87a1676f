package remote

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/fault"
)

var (
	// ErrConfigInvalid means that a configuration or a profile breaks a rule.
	ErrConfigInvalid error = fault.Code("config_invalid")
	// ErrTargetUnknown means that the configuration has no target of that name.
	ErrTargetUnknown error = fault.Code("target_unknown")
	// ErrProviderUnknown means that the configuration has no provider of that name.
	ErrProviderUnknown error = fault.Code("provider_unknown")
)

// Config is the browser.remote section of a configuration file. It holds no
// secret. The zero Config is valid and has no targets.
type Config struct {
	Providers map[string]Provider `json:"providers,omitempty"`
	Targets   map[string]Target   `json:"targets,omitempty"`
}

// A Provider is an account at a device cloud, or a grid of one's own.
type Provider struct {
	// Adapter is the name of an [Adapter]. The default is "webdriver".
	Adapter string `json:"adapter,omitempty"`
	// Endpoint is the WebDriver URL: https, or http on loopback.
	Endpoint string `json:"endpoint" validate:"required"`
	// APIEndpoint replaces the adapter's own choice of REST API, and receives
	// the credential too.
	APIEndpoint    string         `json:"api_endpoint,omitempty"`
	Authentication Authentication `json:"authentication,omitzero"`
	// CredentialBindings says where this machine keeps each reference.
	CredentialBindings map[string]credentials.Binding `json:"credential_bindings,omitempty"`
	Limits             Limits                         `json:"limits,omitzero"`
	// TrustedDevices vouches, by udid, for the devices of a grid that cannot
	// prove what they are.
	TrustedDevices map[string]Device `json:"trusted_devices,omitempty"`
	// Tunnel lets the provider's devices reach exposed origins.
	Tunnel Tunnel `json:"tunnel,omitzero"`
	// Options are the adapter's own settings.
	Options map[string]string `json:"options,omitempty"`
}

// An AuthenticationKind is a scheme of the HTTP Authorization header.
type AuthenticationKind string

// The kinds of authentication.
const (
	AuthNone   AuthenticationKind = "none"
	AuthBasic  AuthenticationKind = "basic"
	AuthBearer AuthenticationKind = "bearer"
)

// Authentication names a provider's credentials: a username and a password for
// [AuthBasic], a token for [AuthBearer], nothing for [AuthNone], the default.
type Authentication struct {
	Kind        AuthenticationKind `json:"kind,omitempty" validate:"omitempty,oneof=none basic bearer"`
	UsernameRef string             `json:"username_ref,omitempty"`
	PasswordRef string             `json:"password_ref,omitempty"`
	TokenRef    string             `json:"token_ref,omitempty"`
}

// Limits bound what a provider's sessions can cost. Zero means the default.
type Limits struct {
	// MaxSessions is 1 to 1,000; the default is 1.
	MaxSessions int `json:"max_sessions,omitempty" validate:"omitempty,min=1,max=1000"`
	// AllocationTimeoutSeconds is 10 to 600; the default is 120.
	AllocationTimeoutSeconds int `json:"allocation_timeout_seconds,omitempty" validate:"omitempty,min=10,max=600"`
	// IdleReleaseSeconds is 30 to 3,600; the default is 180.
	IdleReleaseSeconds int `json:"idle_release_seconds,omitempty" validate:"omitempty,min=30,max=3600"`
	// MaxSessionSeconds is 60 to 14,400; the default is 1,800.
	MaxSessionSeconds int `json:"max_session_seconds,omitempty" validate:"omitempty,min=60,max=14400"`
}

// AllocationTimeout is how long a provider may take to hand over a device.
func (l Limits) AllocationTimeout() time.Duration {
	return time.Duration(l.withDefaults().AllocationTimeoutSeconds) * time.Second
}

// IdleRelease is how long a session may go unused.
func (l Limits) IdleRelease() time.Duration {
	return time.Duration(l.withDefaults().IdleReleaseSeconds) * time.Second
}

// MaxSession is how long a session may last.
func (l Limits) MaxSession() time.Duration {
	return time.Duration(l.withDefaults().MaxSessionSeconds) * time.Second
}

// A Target is a browser on a device at a provider.
type Target struct {
	Provider     string `json:"provider" validate:"required"`
	BrowserName  string `json:"browser_name" validate:"required,text,max=64"`
	PlatformName string `json:"platform_name" validate:"required,text,max=64"`
	Device       Device `json:"device,omitzero"`
	// Orientation is how the session starts. Empty leaves it to the provider.
	Orientation Orientation `json:"orientation,omitempty" validate:"omitempty,oneof=portrait landscape"`
	// BiDi asks for WebDriver BiDi, which network capture and console messages need.
	// A hub without it may refuse the session.
	BiDi bool `json:"bidi,omitempty"`
	// CapabilityExtensions are further vendor:name capabilities, as JSON values.
	// They may neither repeat a field above nor carry a credential.
	CapabilityExtensions map[string]any `json:"capability_extensions,omitempty"`
}

// A DeviceKind tells hardware from emulators and simulators.
type DeviceKind string

// The kinds of device.
const (
	DevicePhysical DeviceKind = "physical"
	DeviceEmulated DeviceKind = "emulated"
	DeviceAny      DeviceKind = "any"
)

// A Device is what a target requires, or what a trusted udid is known to be.
type Device struct {
	// Kind is [DevicePhysical] by default.
	Kind  DeviceKind `json:"kind,omitempty" validate:"omitempty,oneof=physical emulated any"`
	Model string     `json:"model,omitempty" validate:"text,max=128"`
	// OSVersion matches by whole components: "18" accepts 18.6.
	OSVersion string `json:"os_version,omitempty" validate:"text,max=128"`
}

// An Orientation is the way a device is held.
type Orientation string

// The orientations.
const (
	Portrait  Orientation = "portrait"
	Landscape Orientation = "landscape"
)

const defaultAdapter = "webdriver"

// Target returns the target called name with its defaults, or [ErrTargetUnknown].
func (c Config) Target(name string) (Target, error) {
	target, ok := c.Targets[name]
	if !ok {
		return Target{}, fault.Errorf(ErrTargetUnknown, "no target is called %s; %s", shownKey(name), configured(name, sortedKeys(c.Targets)))
	}
	return target.withDefaults(), nil
}

// Provider returns the provider called name with its defaults, or [ErrProviderUnknown].
func (c Config) Provider(name string) (Provider, error) {
	provider, ok := c.Providers[name]
	if !ok {
		return Provider{}, fault.Errorf(ErrProviderUnknown, "no provider is called %s; %s", shownKey(name), configured(name, sortedKeys(c.Providers)))
	}
	return provider.withDefaults(), nil
}

func configured(name string, known []string) string {
	if len(known) == 0 {
		return "none is configured: add one under browser.remote, or run `horizon-browser init PROVIDER`"
	}
	return choices(name, known)
}

// WithDefaults returns a copy of c that shares no map with it, with every
// default filled in and the endpoints' trailing slashes dropped.
func (c Config) WithDefaults() Config {
	return Config{
		Providers: mapValues(c.Providers, Provider.withDefaults),
		Targets:   mapValues(c.Targets, Target.withDefaults),
	}
}

func (p Provider) withDefaults() Provider {
	p.Adapter = cmp.Or(p.Adapter, defaultAdapter)
	p.Endpoint = strings.TrimRight(p.Endpoint, "/")
	p.APIEndpoint = strings.TrimRight(p.APIEndpoint, "/")
	p.Authentication.Kind = cmp.Or(p.Authentication.Kind, AuthNone)
	p.CredentialBindings = maps.Clone(p.CredentialBindings)
	p.Limits = p.Limits.withDefaults()
	p.TrustedDevices = mapValues(p.TrustedDevices, Device.withDefaults)
	p.Options = maps.Clone(p.Options)
	return p
}

func (l Limits) withDefaults() Limits {
	return Limits{
		MaxSessions:              cmp.Or(l.MaxSessions, 1),
		AllocationTimeoutSeconds: cmp.Or(l.AllocationTimeoutSeconds, 120),
		IdleReleaseSeconds:       cmp.Or(l.IdleReleaseSeconds, 180),
		MaxSessionSeconds:        cmp.Or(l.MaxSessionSeconds, 1800),
	}
}

func (t Target) withDefaults() Target {
	t.Device = t.Device.withDefaults()
	t.CapabilityExtensions = mapValues(t.CapabilityExtensions, cloneJSON)
	return t
}

func (d Device) withDefaults() Device {
	d.Kind = cmp.Or(d.Kind, DevicePhysical)
	return d
}

// cloneJSON also turns typed maps, slices and structs into plain JSON values,
// which is what an adapter merges its own into.
func cloneJSON(value any) any {
	switch value := value.(type) {
	case nil, bool, int, float64, string:
		return value
	case map[string]any:
		return mapValues(value, cloneJSON)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = cloneJSON(item)
		}
		return items
	}
	if plain, err := plainJSON(value); err == nil {
		return plain
	}
	return value // for validation to refuse
}

func mapValues[V any](m map[string]V, change func(V) V) map[string]V {
	changed := maps.Clone(m)
	for key, value := range m {
		changed[key] = change(value)
	}
	return changed
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
