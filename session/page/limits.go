package page

import (
	"cmp"
	"context"
	"time"

	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
)

// scriptLimit is far above any script's wait, and within the time for a release.
const scriptLimit = 20 * time.Second

// limits remembers the time limits that the driver was given.
type limits struct {
	// pageLoad is 0 until they have been set.
	pageLoad time.Duration
}

// askedPageLoad returns the limit that the session asked for, which the driver need not have applied.
func askedPageLoad(wd *webdriver.Session) time.Duration {
	return cmp.Or(askedLimit(wd.Capabilities(), "pageLoad"), 5*time.Minute) // the standard's default
}

func askedLimit(capabilities webdriver.Capabilities, name string) time.Duration {
	timeouts, _ := capabilities["timeouts"].(map[string]any)
	millis, _ := timeouts[name].(float64)
	return time.Duration(millis) * time.Millisecond
}

// setOnce gives a driver that may have ignored its capabilities the usual limits.
func (l *limits) setOnce(ctx context.Context, wd *webdriver.Session, p platform) error {
	if l.pageLoad != 0 || !p.setLimits {
		return nil
	}
	return l.setPageLoad(ctx, wd, p, min(askedPageLoad(wd), p.maxPageLoad))
}

// setPageLoad makes the driver give up on a load after limit. Drivers queue
// commands, so a load that we merely abandoned would block the next ones.
func (l *limits) setPageLoad(ctx context.Context, wd *webdriver.Session, p platform, limit time.Duration) error {
	limit = max(min(limit, cmp.Or(p.driverPageLoad, limit)), time.Millisecond)
	timeouts := webdriver.Timeouts{PageLoad: &limit}
	if l.pageLoad == 0 && p.setLimits {
		timeouts.Script = new(scriptLimit)
	} else if (limit - cmp.Or(l.pageLoad, askedPageLoad(wd))).Abs() <= min(limit/10, 500*time.Millisecond) {
		return nil
	}
	if err := wd.SetTimeouts(ctx, timeouts); err != nil && !isAny(err, webdriver.ErrUnsupported, webdriver.ErrInvalidArgument, webdriver.ErrUnknown) {
		return script.Harmless(ctx, err)
	}
	l.pageLoad = limit
	return nil
}
