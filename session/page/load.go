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
	"github.com/horizon-browser/sdk/internal/originhttp"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
)

// loadStatus is what the document says after a navigation command. No driver's own answer can be believed.
type loadStatus struct {
	URI    string  `json:"uri"`
	Ready  string  `json:"ready"`
	Parsed bool    `json:"parsed"`
	Age    float64 `json:"age"` // in milliseconds
	Status int     `json:"status"`

	url                     string
	fresh, timedOut, dialog bool
}

// youngerThan reports whether the document's navigation began after t. An age needs no clock in common with the device.
func (s loadStatus) youngerThan(t time.Time) bool {
	return s.Age <= float64(time.Since(t).Milliseconds()+1)
}

var networkErrorPattern = regexp.MustCompile(`net::ERR_[A-Z_]+|about:(?:net|cert)error\?e=(\w+)`)

// newDocument lets the page tell whether the next step may be prepared in it.
type newDocument struct {
	Before string `json:"before"`
	Within int64  `json:"within"` // milliseconds
}

var readLoadStatus = script.Op[newDocument, loadStatus]{Name: "loadStatus"}

// awaitLoad runs a navigation command and asks the document what came of it.
// arrived recognises an end without a new document, for a driver that does not wait.
func awaitLoad(ctx context.Context, b *browser, what string, arrived func(loadStatus) bool, start func() error) (status loadStatus, err error) {
	defer func(began time.Time) { err = explainLoad(b, what, began, status, err) }(time.Now())
	limit := b.platform.maxPageLoad
	if deadline, ok := ctx.Deadline(); !ok || time.Until(deadline) > time.Minute {
		limit = min(limit, askedPageLoad(b.wd))
	}
	b.deadline.Set(ctx, limit)
	if err := b.limits.setPageLoad(ctx, b.wd, b.platform, b.deadline.Left().Round(10*time.Millisecond)); err != nil {
		return loadStatus{}, err
	}
	if err := b.ready(ctx); err != nil && !isAny(err, ErrUnresponsive, ErrDocumentChanged) { // Leaving is the way out of a stalled page.
		return loadStatus{}, err
	}
	before, began, afterError := b.scripts.Top(), time.Now(), b.loadFailed
	err = start()
	b.dialogs.mayOpen()
	if errors.Is(err, webdriver.ErrUnexpectedAlert) || webdriver.DeliveryOf(err) == webdriver.NotSent {
		return loadStatus{}, err
	}
	waits := b.platform.waitsForLoads
	b.loadFailed = errors.Is(err, webdriver.ErrUnknown)
	status = loadStatus{timedOut: errors.Is(err, webdriver.ErrTimeout)}
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return loadStatus{timedOut: true}, nil
	case isAny(err, webdriver.ErrUnknown, webdriver.ErrInvalidArgument, fault.Code("insecure_certificate")):
		_, _ = measure(ctx, b, false) // for State
		return status, unreachable(what, err.Error())
	case err != nil && !status.timedOut:
		return status, err
	}
	if !status.timedOut {
		b.scripts.LookAhead(b.nextSteps(true)...)
	}
	for {
		// The second is for the script's way there.
		expected := newDocument{before, (time.Since(began) + time.Second).Milliseconds()}
		if status, err = readLoad(ctx, b, what, expected, status.timedOut); err != nil || status.URI == "" {
			return status, err
		}
		// After an error page, Firefox counts a document's age from the failed attempt.
		young := status.youngerThan(began) || afterError
		startPage := !waits && before == "" && status.URI == "about:blank" // WebKit's is as young as its first script.
		status.fresh = b.scripts.Top() != before && young && !startPage
		if waits || status.timedOut || ((status.fresh || arrived(status)) && status.Ready != "loading") {
			return status, nil
		}
		status.timedOut = !b.deadline.Pause(ctx, 50*time.Millisecond)
	}
}

// readLoad returns a status without a URI if the document cannot be asked.
func readLoad(ctx context.Context, b *browser, what string, expected newDocument, timedOut bool) (loadStatus, error) {
	status := loadStatus{timedOut: timedOut}
	defer b.deadline.AtLeast(ctx, time.Second)()
	err := b.explain(ctx, b.scripts.Ask(ctx, readLoadStatus.With(expected, &status)))
	switch {
	case errors.Is(err, ErrDialogOpen):
		return loadStatus{dialog: true}, nil
	case isAny(err, ErrUnresponsive, ErrDocumentChanged, context.DeadlineExceeded):
		return loadStatus{timedOut: true}, nil
	case err != nil:
		return status, err
	case strings.HasPrefix(status.URI, "chrome-error:") && status.Status >= 400:
		return status, fault.Errorf(ErrNavigationFailed, "%s answered HTTP %d without a page", what, status.Status)
	case strings.HasPrefix(status.URI, "chrome-error:") || (strings.HasPrefix(status.URI, "about:") && networkErrorPattern.MatchString(status.URI)):
		return status, unreachable(what, status.URI)
	}
	status.url = b.known.raw().URL
	return status, nil
}

// unreachable keeps only the name of the network error, since drivers repeat the whole URL.
func unreachable(what, driverWords string) error {
	cause := ""
	if match := networkErrorPattern.FindStringSubmatch(driverWords); match != nil {
		cause = " (" + cmp.Or(match[1], match[0]) + ")"
	}
	advice := "; check the address, and that the browser's network can reach it"
	if !strings.Contains(strings.ToLower(cause), "cert") { // else the server does speak TLS
		advice += plainHTTPAdvice(what)
	}
	return fault.Errorf(ErrNavigationFailed, "%s could not be loaded%s%s", what, cause, advice)
}

// plainHTTPAdvice is for a development server, which seldom has the https:// that an address without a scheme gets.
func plainHTTPAdvice(address string) string {
	if u, err := url.Parse(address); err != nil || u.Scheme != "https" || !originhttp.IsLoopback(u) {
		return ""
	}
	return "; an address without a scheme gets https://, so try http" + strings.TrimPrefix(address, "https")
}
