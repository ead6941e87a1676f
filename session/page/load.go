package page

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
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

// load runs a navigation command and asks the document what came of it.
// arrived recognises an end without a new document, for a driver that does not wait.
func (c *command) load(ctx context.Context, what string, navigate func() error, arrived func(loadStatus) bool) (loadStatus, error) {
	if err := c.limitPageLoad(ctx); err != nil {
		return loadStatus{}, err
	}
	before, began, afterError := c.documents.top, time.Now(), c.loadFailed
	err := navigate()
	if errors.Is(err, webdriver.ErrUnexpectedAlert) || webdriver.DeliveryOf(err) == webdriver.NotSent {
		return loadStatus{}, err
	}
	waits := c.wd.Capabilities().Text("pageLoadStrategy") != "none"
	if waits {
		clear(c.documents.equipped)
	}
	c.loadFailed = errors.Is(err, webdriver.ErrUnknown)
	status := loadStatus{timedOut: errors.Is(err, webdriver.ErrTimeout)}
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return loadStatus{timedOut: true}, nil
	case isAny(err, webdriver.ErrUnknown, webdriver.ErrInvalidArgument, fault.Code("insecure_certificate")):
		_, _ = c.measure(ctx, false) // for State
		return status, unreachable(what, err.Error())
	case err != nil && !status.timedOut:
		return status, err
	}
	for {
		if status, err = c.readLoad(ctx, what, status.timedOut); err != nil || status.URI == "" {
			return status, err
		}
		// After an error page, Firefox counts a document's age from the failed attempt.
		young := status.youngerThan(began) || afterError
		startPage := !waits && before == "" && status.URI == "about:blank" // WebKit's is as young as its first script.
		status.fresh = c.documents.top != before && young && !startPage
		if waits || status.timedOut || ((status.fresh || arrived(status)) && status.Ready != "loading") {
			return status, nil
		}
		status.timedOut = !c.pause(ctx, 50*time.Millisecond)
	}
}

// readLoad returns a status without a URI if the document cannot be asked.
func (c *command) readLoad(ctx context.Context, what string, timedOut bool) (loadStatus, error) {
	status := loadStatus{timedOut: timedOut}
	r, err := c.look(ctx, request{Op: "loadStatus"}, &status)
	switch {
	case c.sawDialog(ctx, err):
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
	status.url = r.URL
	return status, nil
}

// unreachable keeps only the name of the network error, since drivers repeat the whole URL.
func unreachable(what, driverWords string) error {
	cause := ""
	if match := networkErrorPattern.FindStringSubmatch(driverWords); match != nil {
		cause = " (" + cmp.Or(match[1], match[0]) + ")"
	}
	return fault.Errorf(ErrNavigationFailed, "%s could not be loaded%s; check the address, and that the browser's network can reach it", what, cause)
}

// maxPageLoad keeps a navigation within the client's limit for one request. On a
// paid device it is shorter still, because a release queues behind it.
func (c *command) maxPageLoad() time.Duration {
	if c.opts.Remote {
		return 20 * time.Second
	}
	return 55 * time.Second
}

// limitPageLoad makes the driver give up before ctx does. Drivers queue
// commands, so a load that we merely abandoned would block the next ones.
func (c *command) limitPageLoad(ctx context.Context) error {
	timeouts, _ := c.wd.Capabilities()["timeouts"].(map[string]any)
	millis, _ := timeouts["pageLoad"].(float64)
	initial := cmp.Or(time.Duration(millis)*time.Millisecond, 5*time.Minute) // the standard's default
	want := min(initial, c.maxPageLoad())
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= time.Minute {
		c.waitAtMost(ctx, c.maxPageLoad())
		want = max(time.Until(c.until), time.Millisecond)
	}
	if (want - cmp.Or(c.pageLoad, initial)).Abs() <= min(want/10, 500*time.Millisecond) {
		return nil
	}
	if err := c.wd.SetTimeouts(ctx, webdriver.Timeouts{PageLoad: &want}); err != nil && !isAny(err, webdriver.ErrUnsupported, webdriver.ErrInvalidArgument, webdriver.ErrUnknown) {
		return err
	}
	c.pageLoad = want
	return nil
}
