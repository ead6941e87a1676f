package page

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/session/page/internal/textcut"
	"github.com/horizon-browser/sdk/webdriver"
)

// A Milestone is how far [Page.Navigate] waits.
type Milestone string

// The milestones. UntilCommit is the default.
const (
	UntilDispatched       Milestone = "dispatched"
	UntilCommit           Milestone = "commit"
	UntilDOMContentLoaded Milestone = "dom_content_loaded"
)

// A NavigationState is how a navigation ended.
type NavigationState string

// The first three states are milestones reached. The others are no errors: the page is still usable.
const (
	Dispatched       NavigationState = "dispatched"
	Committed        NavigationState = "committed"
	DOMContentLoaded NavigationState = "dom_content_loaded"
	TimedOut         NavigationState = "timed_out"
)

// A Navigation is the outcome of [Page.Navigate].
type Navigation struct {
	// Completed says that the milestone was reached.
	Completed    bool            `json:"completed"`
	State        NavigationState `json:"state"`
	Wait         Milestone       `json:"wait"`
	RequestedURL string          `json:"requested_url"`
	// CommittedURL and Title are nil unless the new document was seen.
	CommittedURL *string `json:"committed_url"`
	Title        *string `json:"title"`
	Loading      bool    `json:"loading"`
	Redirected   bool    `json:"redirected"`
	// Status is the HTTP status, where the browser tells it.
	Status        int   `json:"status,omitempty"`
	ElapsedMillis int64 `json:"elapsed_millis"`
}

var schemePattern = regexp.MustCompile(`(?i)^([a-z][a-z0-9+.-]*://|(about|blob|data|file|ftp|javascript|mailto|view-source):)`)

// NormalizeURL returns the address that [Page.Navigate] would load: trimmed,
// and with https:// if it has no scheme. It refuses javascript: URLs.
func NormalizeURL(address string) (string, error) {
	// Browsers drop these characters, wherever they stand.
	address = strings.NewReplacer("\t", "", "\r", "", "\n", "").Replace(strings.TrimSpace(address))
	if address == "" || len(address) > maxURL {
		return "", fault.Errorf(ErrInvalidInput, "a URL must have 1 to %d bytes", maxURL)
	}
	if !schemePattern.MatchString(address) {
		address = "https://" + strings.TrimPrefix(address, "//")
	}
	scheme, rest, _ := strings.Cut(address, ":")
	switch scheme = strings.ToLower(scheme); scheme {
	case "javascript":
		return "", fault.Errorf(ErrInvalidInput, "javascript: URLs are refused; evaluate the script instead")
	case "http", "https":
		// Only the authority is checked, as browsers accept paths that net/url does not.
		authority := strings.TrimPrefix(rest, "//")
		authority = authority[:strings.IndexAny(authority+"/", `/?#\`)]
		if u, err := url.Parse("//" + authority); err != nil || u.Hostname() == "" {
			return "", fault.Errorf(ErrInvalidInput, "the URL has no valid host; write it like https://example.com/path")
		}
	}
	return scheme + ":" + rest, nil
}

// Navigate loads address, and waits for the milestone if one is given. It waits
// until ctx's deadline, or else for the driver's page load limit, but for no more
// than 55 seconds, or 20 on a remote browser.
//
// A page that cannot be reached, a download and a reply without content are
// [ErrNavigationFailed]. An HTTP error page is a page. Running out of time is
// no error: see [Navigation.Completed].
func (p *Page) Navigate(ctx context.Context, address string, until ...Milestone) (nav Navigation, err error) {
	err = p.runStep(ctx, navigateStep(address, cmp.Or(until...), func(outcome Navigation) error {
		nav = outcome
		return nil
	}))
	return nav, err
}

// Navigate is the step of [Page.Navigate], except that running out of time is [ErrNavigationFailed].
func Navigate(address string, until ...Milestone) Step {
	return navigateStep(address, cmp.Or(until...), func(nav Navigation) error {
		if !nav.Completed {
			return fault.Errorf(ErrNavigationFailed, "%s did not load in time", redact.URL(nav.RequestedURL))
		}
		return nil
	})
}

func navigateStep(address string, until Milestone, ended func(Navigation) error) Step {
	address, err := NormalizeURL(address)
	if until = cmp.Or(until, UntilCommit); err == nil && until != UntilDispatched && until != UntilCommit && until != UntilDOMContentLoaded {
		err = invalidf("wait for dispatched, commit or dom_content_loaded")
	}
	return commandStep("open "+cmp.Or(textcut.Shorten(redact.URL(address), maxName), "a page"), func(ctx context.Context, p *Page) error {
		nav, began := Navigation{Wait: until, RequestedURL: address, State: TimedOut, Loading: true}, time.Now()
		err := p.act(ctx, func(ctx context.Context, b *browser) error {
			// A script may not leave for any other scheme.
			if nav.Wait == UntilDispatched && strings.HasPrefix(address, "http") {
				return dispatch(ctx, b, &nav)
			}
			return navigate(ctx, b, &nav)
		})
		if err != nil {
			return err
		}
		nav.Completed, nav.ElapsedMillis = nav.State != TimedOut, time.Since(began).Milliseconds()
		return ended(nav)
	}).refusing(err)
}

type leaveArgs struct {
	URL string `json:"url"`
}

var leave = script.Op[leaveArgs, script.None]{Name: "leave", Once: true}

// leaveByScript starts a navigation from the document that answered last, and does not wait.
func leaveByScript(ctx context.Context, b *browser, address string) error {
	began := time.Now()
	err := b.scripts.Resume(ctx, leave.With(leaveArgs{b.gateway().Entry(address)}, nil))
	b.dialogs.mayOpen()
	if gone, ok := errors.AsType[*script.GoneError](err); (ok && !gone.Began.Before(began)) || script.IsInterrupted(err) {
		return nil
	}
	return err
}

func dispatch(ctx context.Context, b *browser, nav *Navigation) error {
	if err := b.scripts.Ask(ctx, script.Ping); err != nil {
		return err
	}
	nav.State = Dispatched
	if err := b.gateway().Opens(nav.RequestedURL); err != nil {
		return err
	}
	return leaveByScript(ctx, b, nav.RequestedURL)
}

func goTo(ctx context.Context, b *browser, nav *Navigation) error {
	if err := b.surroundings.beforeVisit(ctx, nav.RequestedURL); err != nil {
		return err
	}
	// Going to a fragment of the page, or from one blank page to another, makes no new document.
	staysIn := func(address string) bool {
		return (strings.Contains(nav.RequestedURL, "#") || nav.RequestedURL == "about:blank") && samePage(address, nav.RequestedURL)
	}
	var toFragment bool // A router may rewrite the address at once, so the one before counts too.
	inPlace := func(load loadStatus) bool { return toFragment || staysIn(load.url) }
	load, err := awaitLoad(ctx, b, redact.URL(nav.RequestedURL), inPlace, func() error {
		if toFragment = staysIn(b.known.raw().URL); toFragment && b.platform.driverPageLoad > 0 {
			return leaveByScript(ctx, b, nav.RequestedURL)
		}
		return b.wd.Navigate(ctx, b.gateway().Entry(nav.RequestedURL))
	})
	switch {
	case err != nil:
		return err
	case load.dialog:
		nav.State = Committed // Only a running page opens one.
		return nil
	case load.URI == "":
		return nil
	case load.URI == "about:blank" && !strings.HasPrefix(nav.RequestedURL, "about:") && load.fresh && !load.timedOut:
		return unreachable(redact.URL(nav.RequestedURL), "") // WebKit's error page
	case !load.fresh && !inPlace(load):
		if load.timedOut {
			return nil
		}
		return fault.Errorf(ErrNavigationFailed, "%s gave no page, so the old one stays: it is a download, has no content or cannot be reached%s", redact.URL(nav.RequestedURL), plainHTTPAdvice(redact.URL(nav.RequestedURL)))
	}
	state := b.known.report(b.secrets)
	nav.CommittedURL, nav.Title, nav.Status = &state.URL, &state.Title, load.Status
	nav.Loading, nav.Redirected = load.Ready != "complete", !samePage(load.url, nav.RequestedURL)
	if nav.Wait != UntilDOMContentLoaded {
		nav.State = Committed
	} else if load.Ready != "loading" && (!load.timedOut || load.Parsed) {
		nav.State = DOMContentLoaded
	}
	return nil
}

// samePage compares two addresses apart from their fragments and what a browser normalises.
func samePage(a, b string) bool {
	canonical := func(address string) string {
		address, _, _ = strings.Cut(address, "#")
		u, err := url.Parse(address)
		if err != nil || u.Host == "" {
			return address
		}
		port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
		query, _ := url.PathUnescape(u.RawQuery)
		return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + port + cmp.Or(u.Path, "/") + "?" + cmp.Or(query, u.RawQuery)
	}
	return canonical(a) == canonical(b)
}

// Back goes one step back in history. At its start, nothing happens.
func (p *Page) Back(ctx context.Context) error { return p.runStep(ctx, Back()) }

// Back is the step of [Page.Back].
func Back() Step {
	return commandStep("go back", func(ctx context.Context, p *Page) error {
		return p.traverse(ctx, "the previous page", false, (*webdriver.Session).Back)
	})
}

// Forward goes one step forward in history. At its end, nothing happens.
func (p *Page) Forward(ctx context.Context) error { return p.runStep(ctx, Forward()) }

// Forward is the step of [Page.Forward].
func Forward() Step {
	return commandStep("go forward", func(ctx context.Context, p *Page) error {
		return p.traverse(ctx, "the next page", false, (*webdriver.Session).Forward)
	})
}

// Reload loads the page again.
func (p *Page) Reload(ctx context.Context) error { return p.runStep(ctx, Reload()) }

// Reload is the step of [Page.Reload].
func Reload() Step {
	return commandStep("reload", func(ctx context.Context, p *Page) error {
		return p.traverse(ctx, "the page", true, (*webdriver.Session).Refresh)
	})
}

func (p *Page) traverse(ctx context.Context, what string, reloads bool, step func(*webdriver.Session, context.Context) error) error {
	return p.act(ctx, func(ctx context.Context, b *browser) error {
		// Any other step may restore an old document, stay in this one or go nowhere, so no sign of it is certain.
		var before, address string
		var began time.Time
		settled := func(load loadStatus) bool {
			return !reloads && (b.scripts.Top() != before || load.url != address || time.Since(began) > 2*time.Second)
		}
		status, err := awaitLoad(ctx, b, what, settled, func() error {
			before, address, began = b.scripts.Top(), b.known.raw().URL, time.Now()
			return step(b.wd, ctx)
		})
		if err == nil && status.timedOut && !status.fresh {
			return fault.Errorf(ErrNavigationFailed, "%s did not load in time; take a snapshot to see where the browser is", what)
		}
		return err
	})
}
