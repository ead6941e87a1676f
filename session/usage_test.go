package session_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/remote/browserstack"
	"github.com/horizon-browser/sdk/remote/saucelabs"
	"github.com/horizon-browser/sdk/remote/seleniumgrid"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// simulatedClouds is a manager with a provider of each adapter. Only "stack" asks for a credential.
type simulatedClouds struct {
	*session.Manager
	stack, sauce, grid, lab *providersim.Cloud
}

func simulateClouds(t *testing.T) simulatedClouds {
	t.Helper()
	c := simulatedClouds{
		stack: providersim.BrowserStack(providersim.Options{Hub: webdrivertest.Options{Username: "ada", Password: "first-key"}}),
		sauce: providersim.SauceLabs(providersim.Options{}),
		grid:  providersim.SeleniumGrid(providersim.Options{}),
		lab:   providersim.Appium(providersim.Options{}),
	}
	providers := map[string]remote.Provider{}
	for name, cloud := range map[string]*providersim.Cloud{"stack": c.stack, "sauce": c.sauce, "grid": c.grid, "lab": c.lab} {
		t.Cleanup(cloud.Close)
		providers[name] = cloud.Provider()
	}
	stack := providers["stack"]
	stack.Authentication = remote.Authentication{Kind: remote.AuthBasic, UsernameRef: "user", PasswordRef: "key"}
	stack.CredentialBindings = map[string]credentials.Binding{"user": {Store: credentials.StoreSession}, "key": {Store: credentials.StoreSession}}
	providers["stack"] = stack

	var err error
	c.Manager, err = session.NewManager(session.Options{
		Config:   remote.Config{Providers: providers},
		Adapters: []remote.Adapter{remote.Generic(), browserstack.New(), saucelabs.New(), seleniumgrid.New()},
		Stores:   credentials.Stores{Session: credentials.NewMemory()},
		Root:     t.TempDir(),
		TLS:      c.stack.Hub.TLSConfig(),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Close(context.Background()); err != nil {
			t.Error(err)
		}
	})
	c.logIn(t, "first-key")
	return c
}

func (c simulatedClouds) logIn(t *testing.T, key string) {
	t.Helper()
	for _, ref := range c.Config().References() {
		value := map[string]string{"user": "ada", "key": key}[ref.Name]
		if err := c.Stores().Set(t.Context(), ref, credentials.NewSecret(value)); err != nil {
			t.Fatal(err)
		}
	}
}

func (c simulatedClouds) editStack(t *testing.T, edit func(*remote.Provider)) {
	t.Helper()
	config := c.Config().WithDefaults()
	provider := config.Providers["stack"]
	edit(&provider)
	config.Providers["stack"] = provider
	if err := c.SetConfig(config); err != nil {
		t.Fatal(err)
	}
}

func (c simulatedClouds) refreshStack(ctx context.Context) session.ProviderUsage {
	rows, err := c.Usage(ctx, "stack")
	if err != nil {
		return session.ProviderUsage{Err: err}
	}
	return rows[0]
}

func (c simulatedClouds) lastOfStack() session.ProviderUsage { return c.LastUsage()[3] }

// holdAPI leaves the cloud's API calls unanswered until release is called.
func holdAPI(t *testing.T, cloud *providersim.Cloud) (arrived <-chan struct{}, release func()) {
	calls := make(chan struct{}, 16)
	held, release := context.WithCancel(t.Context())
	cloud.Intercept(func(w http.ResponseWriter, _ *http.Request) {
		calls <- struct{}{}
		<-held.Done()
		fmt.Fprint(w, `{"parallel_sessions_running":7}`)
	})
	return calls, release
}

func describeUsage(rows ...session.ProviderUsage) string {
	var lines []string
	for _, row := range rows {
		line := row.Provider
		for _, count := range []*int{row.Running, row.Allowed, row.Queued, row.LocalSessionLimit} {
			if count == nil {
				line += " -"
			} else {
				line += fmt.Sprint(" ", *count)
			}
		}
		for label, applies := range map[string]bool{" unsupported": !row.Supported, " stale": row.Stale(), " failed": row.Err != nil && !row.Stale()} {
			if applies {
				line += label
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func expectUsage(t *testing.T, want string, rows ...session.ProviderUsage) {
	t.Helper()
	if got := describeUsage(rows...); got != want {
		t.Errorf("usage is %q, want %q (%+v)", got, want, rows)
	}
}

func TestUsageOfEveryProvider(t *testing.T) {
	c := simulateClouds(t)
	rows, err := c.Usage(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	const want = "grid 0 2 0 1; lab - - - 1 unsupported; sauce 0 4 - 1; stack 0 4 0 -"
	expectUsage(t, want, rows...)
	expectUsage(t, want, c.LastUsage()...)
	if stack, lab := c.stack.Calls(), c.lab.Calls(); len(stack) != 1 || len(lab) != 0 {
		t.Errorf("calls %v and %v", stack, lab)
	}
	if _, err := c.Usage(t.Context(), "stak"); !errors.Is(err, remote.ErrProviderUnknown) {
		t.Errorf("an unknown provider: %v", err)
	}
}

func TestUsageIsStaleUntilARefreshSucceeds(t *testing.T) {
	c := simulateClouds(t)
	good := c.refreshStack(t.Context())
	c.stack.Intercept(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) })
	limited := c.refreshStack(t.Context())
	expectUsage(t, "stack 0 4 0 - stale; stack 0 4 0 - stale", limited, c.lastOfStack())
	if !errors.Is(limited.Err, webdriver.ErrRateLimited) || !limited.SampledAt.Equal(good.SampledAt) {
		t.Errorf("the stale row is %+v", limited)
	}
	c.stack.Intercept(nil)
	expectUsage(t, "stack 0 4 0 -", c.refreshStack(t.Context()))
}

func TestUsageIsDroppedWhenTheAccountMayDiffer(t *testing.T) {
	c := simulateClouds(t)
	c.refreshStack(t.Context())
	c.editStack(t, func(*remote.Provider) {})
	expectUsage(t, "stack 0 4 0 -", c.lastOfStack())
	c.editStack(t, func(p *remote.Provider) { p.Endpoint += "/v2" })
	expectUsage(t, "stack - - - -", c.lastOfStack())

	c.refreshStack(t.Context())
	c.CredentialsChanged()
	expectUsage(t, "stack - - - -", c.lastOfStack())

	// Another process may change a credential, and tell nobody.
	c.refreshStack(t.Context())
	c.logIn(t, "wrong-key")
	expectUsage(t, "stack - - - - failed", c.refreshStack(t.Context()))
}

func TestUsageInFlightDoesNotOutliveAChange(t *testing.T) {
	c := simulateClouds(t)
	arrived, release := holdAPI(t, c.stack)
	done := make(chan session.ProviderUsage)
	go func() { done <- c.refreshStack(t.Context()) }()
	<-arrived
	c.CredentialsChanged()
	release()
	<-done
	expectUsage(t, "stack - - - -", c.lastOfStack())
}

func TestSlowUsageHoldsUpNothingElse(t *testing.T) {
	c := simulateClouds(t)
	c.refreshStack(t.Context())
	arrived, _ := holdAPI(t, c.stack)
	ctx, giveUp := context.WithCancel(t.Context())
	done := make(chan session.ProviderUsage)
	go func() { done <- c.refreshStack(ctx) }()
	<-arrived

	rows, _ := c.Usage(t.Context(), "sauce")
	expectUsage(t, "sauce 0 4 - 1", rows...)
	giveUp()
	if row := <-done; !errors.Is(row.Err, context.Canceled) {
		t.Errorf("the abandoned row is %+v", row)
	}
	expectUsage(t, "stack 0 4 0 -", c.lastOfStack())
}

func TestVendorAdapterBehindAnotherHubHasNoAPI(t *testing.T) {
	c := simulateClouds(t)
	c.editStack(t, func(p *remote.Provider) { p.APIEndpoint = "" })
	expectUsage(t, "stack - - - - unsupported", c.refreshStack(t.Context()))
	if _, err := c.Devices(t.Context(), session.DeviceQuery{Provider: "stack"}); !errors.Is(err, session.ErrCatalogUnavailable) {
		t.Errorf("devices: %v", err)
	}
	if calls := c.stack.Calls(); len(calls) > 0 {
		t.Errorf("calls %v", calls)
	}
}
