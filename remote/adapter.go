package remote

import (
	"context"
	"log/slog"
	"time"

	"github.com/horizon-browser/sdk/webdriver"
)

// Adapter is the least that a provider must supply. Everything else is an
// optional interface of this package, found by type assertion.
//
// An adapter holds no state and never sees a secret. It must be safe for
// concurrent use. Package adaptertest checks one against these contracts.
type Adapter interface {
	// Name is the value of a provider's `adapter` key that selects this adapter.
	Name() string

	// Capabilities returns what New Session must ask for. It leaves the
	// request unchanged. The session owner adds the page-load strategy, the
	// timeouts and the prompt behavior.
	Capabilities(Request) (webdriver.Capabilities, error)

	// Classify says why the hub refused New Session.
	Classify(*webdriver.Error) Refusal
}

// Request describes a session that is about to be allocated.
type Request struct {
	// Provider has its defaults applied.
	Provider Provider
	// Target has its defaults applied, and the orientation to start in.
	Target Target
	// Name labels the session at the provider. It contains a random
	// alphanumeric request id, so no other session has it.
	Name string
	// Build groups sessions on the provider's dashboard. It may be empty.
	Build string
}

// Allocation identifies a session at its provider. Its values are sensitive.
type Allocation struct {
	// SessionID is the WebDriver session id. A [Finder] leaves it empty when
	// the provider's records lack it; only a [Stopper] can then end the session.
	SessionID string
	// Handle is opaque to all but the adapter; see [HandleKeeper].
	Handle string
}

// APILocator is an [Adapter] whose provider has an API beside the hub.
type APILocator interface {
	// APIEndpoint returns the base URL of the API that belongs to the hub at
	// endpoint. The provider's credential is sent there, so it must return ""
	// for a hub that it does not recognize. A configured api_endpoint wins.
	APIEndpoint(endpoint string) string
}

// OptionsChecker is an [Adapter] that takes a provider's `options`. Any other
// adapter takes none.
type OptionsChecker interface {
	// CheckOptions names an option that is unknown or has a bad value.
	CheckOptions(options map[string]string) error
}

// HandleKeeper is an [Adapter] whose API knows a session by something other
// than its WebDriver id.
type HandleKeeper interface {
	// Handle picks that value from the capabilities that New Session
	// returned. It is saved in the recovery record as [Allocation.Handle].
	Handle(granted webdriver.Capabilities) string
}

// Identifier is an [Adapter] that has evidence of which device a session got.
// Without one, and after an error, the hardware is [HardwareUnknown].
type Identifier interface {
	Identify(ctx context.Context, api *API, grant Grant) (Identity, error)
}

// Grant is what New Session was asked for and what it answered.
type Grant struct {
	Request      Request
	Allocation   Allocation
	Capabilities webdriver.Capabilities
}

// Status is what the provider's own record says of a session.
type Status string

// Only StatusEnded proves that a device is free.
const (
	StatusUnknown Status = ""
	StatusRunning Status = "running" // or still queued
	StatusEnded   Status = "ended"
)

// StatusReader is an [Adapter] that can verify a release.
type StatusReader interface {
	// Status asks once. A record that is missing or unreadable is never
	// [StatusEnded].
	Status(ctx context.Context, api *API, allocation Allocation) (Status, error)
}

// Finder is an [Adapter] that can find a session whose New Session reply was lost.
type Finder interface {
	// Find returns every session, ended or not, that was requested with this
	// [Request.Name] and [Request.Build]. An empty answer proves nothing:
	// providers list a session late, and may not list a queued one.
	Find(ctx context.Context, api *API, name, build string) ([]Allocation, error)
}

// Stopper is an [Adapter] that can end a session without the hub.
type Stopper interface {
	// Stop asks the provider to end the session. A [StatusReader] tells
	// whether it has.
	Stop(ctx context.Context, api *API, allocation Allocation) error
}

// Usage counts the sessions of a whole account, other clients' included. A nil
// count is one that the provider does not report.
type Usage struct {
	Running *int `json:"running"`
	Allowed *int `json:"allowed"`
	Queued  *int `json:"queued"`
}

// UsageReader is an [Adapter] that can report an account's usage.
type UsageReader interface {
	Usage(ctx context.Context, api *API) (Usage, error)
}

// CatalogReader is an [Adapter] that can list what its provider offers.
type CatalogReader interface {
	Catalog(ctx context.Context, api *API) ([]Offer, error)
}

// Artifact is a link to something that the provider recorded. The link often
// carries a token, so it is as sensitive as the recording.
type Artifact struct {
	// Kind is "dashboard", "video", or a name that ends in "_log".
	Kind string
	URL  string
}

// String leaves the link out, so that printing an artifact leaks nothing.
func (a Artifact) String() string { return a.Kind + " (link withheld)" }

// LogValue leaves the link out of logs too.
func (a Artifact) LogValue() slog.Value { return slog.StringValue(a.String()) }

// ArtifactLister is an [Adapter] that can link to a session's recordings.
type ArtifactLister interface {
	Artifacts(ctx context.Context, api *API, allocation Allocation) ([]Artifact, error)
}

// Marker is an [Adapter] that can show a result on the provider's dashboard.
type Marker interface {
	// Mark drops the reason if the provider has no place for one.
	Mark(ctx context.Context, api *API, allocation Allocation, passed bool, reason string) error
}

// CapacityOwner is an [Adapter] whose provider queues sessions by itself.
type CapacityOwner interface {
	// OwnsCapacity reports that max_sessions is ignored and no slot is leased.
	OwnsCapacity() bool
}

// IdleLimiter is an [Adapter] whose provider may end an idle session sooner
// than idle_release_seconds. The session owner bridges the gap with keepalives.
type IdleLimiter interface {
	// IdleLimit returns the longest silence that a session is sure to survive.
	IdleLimit(Provider) time.Duration
}
