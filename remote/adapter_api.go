package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/originhttp"
)

// ErrNoAPI means that a provider has no API for what was asked. An adapter's
// optional method may return it, which is the same as not having the method.
var ErrNoAPI error = fault.Code("provider_api_unsupported")

var errTransport error = fault.Code("transport_error")

const (
	apiTimeout       = 10 * time.Second
	defaultReplySize = 64 << 10
)

// API calls a provider's JSON API on behalf of an adapter. It authenticates to
// one origin and follows no redirect. Its errors hold no URL and none of the
// provider's words. It is safe for concurrent use.
type API struct {
	base    string // empty if the provider has no API
	client  *http.Client
	tls     *tls.Config
	options map[string]string
}

// NewAPI returns the API at the provider's api_endpoint, or else the one that
// the adapter knows for its hub. If there is neither, each call fails with
// [ErrNoAPI] and nothing is sent. A nil config trusts the system's roots.
func NewAPI(adapter Adapter, provider Provider, login Credentials, config *tls.Config) (*API, error) {
	endpoint, options := APIEndpoint(adapter, provider), maps.Clone(provider.Options)
	if endpoint == "" {
		return &API{options: options}, nil
	}
	base, err := originhttp.Parse(endpoint)
	if err != nil {
		return nil, fault.Errorf(ErrConfigInvalid, "api_endpoint %w", err)
	}
	var authorization string
	switch login.Kind {
	case AuthBasic:
		authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(login.Username.Reveal()+":"+login.Password.Reveal()))
	case AuthBearer:
		authorization = "Bearer " + login.Token.Reveal()
	}
	return &API{base: base.String(), client: originhttp.NewClient(base, authorization, config), tls: config, options: options}, nil
}

// APIEndpoint returns the base URL that [NewAPI] uses, or "" if there is none.
// With the provider's endpoint, it is all that ever receives the credential.
func APIEndpoint(adapter Adapter, provider Provider) string {
	if locator, ok := adapter.(APILocator); ok && provider.APIEndpoint == "" {
		return locator.APIEndpoint(provider.withDefaults().Endpoint)
	}
	return provider.APIEndpoint
}

// Endpoint returns the base URL of the API, or "" if there is none.
func (a *API) Endpoint() string { return a.base }

// Option returns one of the provider's `options`, or "".
func (a *API) Option(name string) string { return a.options[name] }

// Close drops idle connections. The API stays usable.
func (a *API) Close() {
	if a.client != nil {
		a.client.CloseIdleConnections()
	}
}

// APIRequest is one call of a provider's API.
type APIRequest struct {
	// Method defaults to GET.
	Method string
	// Path starts with a slash, and is escaped already; see [url.PathEscape].
	Path  string
	Query url.Values
	// Body, unless nil, is sent as JSON.
	Body any
	// MaxReplyBytes defaults to 64 KiB.
	MaxReplyBytes int64
}

// Do sends the request once, and decodes the JSON answer into reply unless that
// is nil. It gives up after ten seconds. A status other than 2xx is an [*APIError].
func (a *API) Do(ctx context.Context, request APIRequest, reply any) error {
	if a.base == "" {
		return fault.Errorf(ErrNoAPI, "the adapter knows no API for this provider's endpoint; set api_endpoint if it has one")
	}
	bounded, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	httpRequest, err := a.build(bounded, request)
	if err != nil {
		return err
	}
	response, err := a.client.Do(httpRequest)
	if err != nil {
		return unanswered(ctx, err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return &APIError{Status: response.StatusCode}
	}
	limit := cmp.Or(request.MaxReplyBytes, defaultReplySize)
	body, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	switch {
	case err != nil:
		return unanswered(ctx, err)
	case int64(len(body)) > limit:
		return fault.Errorf(errTransport, "the provider's API answered with more than %d KiB; check api_endpoint", limit>>10)
	case reply == nil:
	case json.Unmarshal(body, reply) != nil, string(bytes.TrimSpace(body)) == "null": // null would pass for an empty list
		return ErrMalformedReply
	}
	return nil
}

// ErrMalformedReply means that an API's answer is not what its provider
// documents. An adapter returns it for JSON that lacks a required field.
var ErrMalformedReply = fault.Errorf(errTransport, "the provider's API gave an answer that the adapter cannot read; check api_endpoint and the adapter")

func (a *API) build(ctx context.Context, request APIRequest) (*http.Request, error) {
	if !strings.HasPrefix(request.Path, "/") {
		return nil, errors.New("the adapter's API path does not start with a slash")
	}
	address := a.base + request.Path
	if len(request.Query) > 0 {
		address += "?" + request.Query.Encode()
	}
	var body io.Reader
	if request.Body != nil {
		encoded, err := json.Marshal(request.Body)
		if err != nil {
			return nil, fmt.Errorf("encode the adapter's API request: %w", err)
		}
		body = bytes.NewReader(encoded)
	}
	httpRequest, err := http.NewRequestWithContext(ctx, cmp.Or(request.Method, http.MethodGet), address, body)
	if err != nil {
		// err quotes the URL, which may hold a session id.
		return nil, errors.New("the adapter's API method or path is malformed")
	}
	httpRequest.Header.Set("Accept", "application/json")
	if body != nil {
		httpRequest.Header.Set("Content-Type", "application/json")
	}
	return httpRequest, nil
}

func unanswered(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fault.Errorf(errTransport, "the provider's API had not answered yet: %w", ctx.Err())
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.Errorf(errTransport, "the provider's API did not answer within %s; try again later: %w", apiTimeout, context.DeadlineExceeded)
	}
	// The error's own text names the host and the path, which agents must not learn.
	cause := "the connection failed; check the network, the proxy and api_endpoint"
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		cause = "its name does not resolve; check the network and api_endpoint"
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		cause = "its certificate is not trusted; check api_endpoint, or add the issuer to the system's roots"
	}
	return fault.Errorf(errTransport, "cannot reach the provider's API: %s", cause)
}

// APIError is a failure status from a provider's API.
type APIError struct {
	Status int
}

func (e *APIError) Error() string {
	advice := "try again later"
	switch refusal := refusalByStatus(e.Status); {
	case refusal != RefusalOther:
		advice = refusal.Message()
	case e.Status/100 == 3:
		advice = "redirects are not followed, so set api_endpoint to the final address"
	case e.Status/100 == 4:
		advice = "check api_endpoint and the adapter"
	}
	return fmt.Sprintf("the provider's API answered HTTP %d: %s", e.Status, advice)
}

// Code returns authentication_failed, entitlement_missing, rate_limited or transport_error.
func (e *APIError) Code() string {
	return cmp.Or(string(refusalByStatus(e.Status)), fault.CodeOf(errTransport))
}

// Is matches the sentinel of the error's code, such as session.ErrRateLimited.
func (e *APIError) Is(target error) bool { return target == fault.Code(e.Code()) }
