package adaptertest

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

// strangerOrigin is only ever written into a configuration, never contacted.
const strangerOrigin = "https://grid.invalid"

func (h Harness) testConfiguration(t *testing.T) {
	config := h.configuration(strangerOrigin)
	if err := config.Validate(h.Adapter); err != nil {
		t.Errorf("the harness's provider and target are not a valid configuration: %v", err)
	}
	provider := config.Providers["cloud"]
	if checker, ok := h.Adapter.(remote.OptionsChecker); ok && checker.CheckOptions(map[string]string{"no_such_option": "1"}) == nil {
		t.Error("CheckOptions accepts an unknown option")
	}
	if limiter, ok := h.Adapter.(remote.IdleLimiter); ok && limiter.IdleLimit(provider) < time.Second {
		t.Errorf("IdleLimit = %s; no keepalive can bridge that", limiter.IdleLimit(provider))
	}
	provider.APIEndpoint = ""
	if endpoint := remote.APIEndpoint(h.Adapter, provider); endpoint != "" {
		if api, err := url.Parse(endpoint); err != nil || api.Scheme+"://"+api.Host != strangerOrigin {
			t.Errorf("the credential of a hub at %s would be sent to %s", strangerOrigin, endpoint)
		}
	}
}

var standardCapabilities = []string{
	"acceptInsecureCerts", "browserName", "browserVersion", "pageLoadStrategy", "platformName", "proxy", "setWindowRect",
	"strictFileInteractability", "timeouts", "unhandledPromptBehavior", "userAgent", "webSocketUrl",
}

func (h Harness) testCapabilities(t *testing.T) {
	config := h.configuration(strangerOrigin)
	request := remote.Request{Provider: config.Providers["cloud"], Target: config.Targets["phone"], Name: "request7Q2X", Build: "build9K4Z"}
	request.Target.Device.Model, request.Target.Device.OSVersion = "Model Zeta", "17.10"
	request.Target.Orientation = remote.Landscape
	plain, err := h.Adapter.Capabilities(request)
	must(t, err)

	// Each vendor's options that the adapter writes to get a key of the user's too.
	request.Target.CapabilityExtensions = map[string]any{"other:tunnel": "tunnel-other"}
	wanted := []string{"request7Q2X", "build9K4Z", "Model Zeta", "17.10", "landscape", "tunnel-other", h.Target.BrowserName, h.Target.PlatformName}
	for key, value := range plain {
		if !strings.Contains(key, ":") && !slices.Contains(standardCapabilities, key) {
			t.Errorf("capability %s has no vendor prefix; a W3C server refuses it", key)
		}
		if _, isObject := value.(map[string]any); isObject {
			request.Target.CapabilityExtensions[key] = map[string]any{"usersOwn": "tunnel-" + key}
			wanted = append(wanted, "tunnel-"+key)
		}
	}
	before := encode(t, request)
	capabilities, err := h.Adapter.Capabilities(request)
	must(t, err)
	if after := encode(t, request); after != before {
		t.Errorf("Capabilities changed its request from\n%s\nto\n%s", before, after)
	}
	sent := encode(t, capabilities)
	for _, value := range wanted {
		if !strings.Contains(strings.ToLower(sent), strings.ToLower(encode(t, value))) {
			t.Errorf("the capabilities lack %q: %s", value, sent)
		}
	}
}

func encode[T any](t *testing.T, value T) string {
	t.Helper()
	encoded, err := json.Marshal(value)
	must(t, err)
	return string(encoded)
}

func (h Harness) testRefusals(t *testing.T) {
	for _, refusal := range append([]Refusal{
		{http.StatusUnauthorized, "<html>Access denied</html>", remote.RefusalAuthentication},
		{http.StatusTooManyRequests, "", remote.RefusalRateLimited},
		{http.StatusInternalServerError, `{"value":{"error":"session not created","message":"something new"}}`, remote.RefusalOther},
	}, h.Refusals...) {
		_, err := h.serve(t, reply(refusal.Status, refusal.Body)).hub.NewSession(t.Context(), nil)
		if refused, ok := errors.AsType[*webdriver.Error](err); !ok || refused.Delivery != webdriver.Refused {
			t.Errorf("HTTP %d %s is no refusal: %v", refusal.Status, refusal.Body, err)
		} else if got := h.Adapter.Classify(refused); got != refusal.Want {
			t.Errorf("HTTP %d %s is classified as %q, want %q", refusal.Status, refusal.Body, got, refusal.Want)
		}
	}
}

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}
