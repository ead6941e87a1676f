package page

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/internal/gateway"
	"github.com/horizon-browser/sdk/session/internal/traffic"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
)

// A phone knows an exposed origin by a name of the gateway's, and the caller never
// does. Text from the page loses that name where it loses its secrets, in
// secrets.mask. This file has the rest of the translation.

type gatewayHandle = gateway.Handle

// useGateway takes over the driver's part of a gateway, if it has one.
func (p *Page) useGateway() {
	session := gateway.Of(p.driver)
	p.gatewayHandle, p.secrets.gateway = session.Handle(), session
	if session != nil {
		p.known.support.Exposed = Supported
	}
	p.watchGateway()
}

// gateway returns nil, which translates nothing, for a browser without one.
func (p *Page) gateway() *gateway.Session    { return p.secrets.gateway }
func (b *browser) gateway() *gateway.Session { return b.secrets.gateway }

// watchGateway has the gateway make up for whatever the browser does not tell us itself.
func (p *Page) watchGateway() {
	watcher := gateway.Watcher{Sink: sink{p}, Console: p.monitor.link.Load() == nil}
	if p.gatewayTakesDownloads() {
		watcher.Download = p.takeDownload
	}
	if session := p.gateway(); session != nil {
		session.Watch(watcher)
	}
}

var readPendingMessages = script.Op[script.None, string]{Name: "pendingMessages"}

// pendingMessages does not wait for a page that is busy or held up, whose messages come when they can.
func (p *Page) pendingMessages(ctx context.Context) (report gateway.Report, err error) {
	if p.monitor.link.Load() != nil || !p.gateway().Renames(p.known.raw().URL) || p.known.raw().Dialog != nil || !p.busy.TryAcquire(1) {
		return report, nil
	}
	defer p.busy.Release(1)
	var text string
	err = p.browser.run(ctx, p.driver.Observe, func(ctx context.Context, b *browser) error {
		return b.scripts.Ask(ctx, readPendingMessages.With(script.None{}, &text))
	})
	if isAny(err, ErrDialogOpen, ErrUnresponsive, ErrDocumentChanged) || (err == nil && json.Unmarshal([]byte(text), &report) != nil) {
		return gateway.Report{}, nil
	}
	return report, err
}

// A failedPage is a document for which the gateway got no answer.
type failedPage struct {
	url, why string
	began    time.Time
	mocked   bool
}

func (p *Page) noteFailedPage(r traffic.Request) {
	if r.Type == traffic.Document && r.Stage == traffic.Failed && r.Status == 0 && !r.Canceled && p.gateway().Exposes(r.URL) {
		p.known.failedPage.Store(&failedPage{r.URL, r.Error, time.Now().Add(-r.Duration), r.Mocked})
	}
}

// explainLoad makes a failure of a load that ended on the gateway's own error
// page, and gives the true cause of one that ended on the browser's.
func explainLoad(b *browser, what string, began time.Time, status loadStatus, err error) error {
	failed := b.known.failedPage.Load()
	if failed == nil || failed.began.Before(began) || (!errors.Is(err, ErrNavigationFailed) && (err != nil || !samePage(status.url, failed.url))) {
		return err
	}
	advice := "check that the application is running"
	if failed.mocked {
		advice = "clear the route to reach the application"
	}
	return fault.Errorf(ErrNavigationFailed, "%s could not be loaded (%s); %s", what, failed.why, advice)
}

// forBrowser has the page put the caller's origins into whatever it compares.
func (s waitSpec) forBrowser(b *browser) waitSpec {
	session := b.gateway()
	names := namesToCompare(session.Names(), b.known.raw().URL)
	if len(names) == 0 {
		return s
	}
	s.script, s.checks = session.ToBrowser(s.script), slices.Clone(s.checks)
	if s.url != "" && s.state != Hidden {
		s.checks, s.url = append(s.checks, check{Kind: "url", Want: s.url}), ""
	}
	if session.ToBrowser(s.text) != s.text && s.state != Hidden {
		s.checks, s.text = append(s.checks, check{Kind: "contains", Want: s.text}), ""
	}
	s.url = session.ToBrowser(s.url)
	for i := range s.checks {
		s.checks[i].Names = names
	}
	return s
}

// namesToCompare gives the ways in which a page may hold each origin, each with the caller's.
func namesToCompare(origins [][2]string, here string) (pairs [][2]string) {
	const latest = 8 // A long suite shows one browser many servers.
	for i, o := range origins {
		if i < len(origins)-latest && !strings.HasPrefix(here, o[1]) {
			continue
		}
		_, shownHost, _ := strings.Cut(o[0], "://")
		_, realHost, _ := strings.Cut(o[1], "://")
		pairs = append(pairs, o, [2]string{url.QueryEscape(o[0]), url.QueryEscape(o[1])}, [2]string{shownHost, realHost})
	}
	return pairs
}

// cookieForBrowser returns a cookie as the page at address must get it.
func cookieForBrowser(session *gateway.Session, address string, cookie webdriver.Cookie) webdriver.Cookie {
	name, domain, renamed := session.CookieForBrowser(address, cookie.Name, cookie.Domain)
	if renamed {
		cookie.Name, cookie.Domain, cookie.Secure = name, domain, false
		cookie.SameSite = strings.TrimSuffix(cookie.SameSite, "None")
	}
	return cookie
}

func cookiesForCaller(session *gateway.Session, address string, cookies []webdriver.Cookie) []webdriver.Cookie {
	for i := range cookies {
		c, secure := &cookies[i], false
		c.Name, c.Domain, secure = session.CookieForCaller(address, c.Name, c.Domain)
		c.Secure = c.Secure || secure
	}
	return cookies
}

// cookieName returns the browser's for one of the page's cookies.
func (b *browser) cookieName(name string) string {
	return cookieForBrowser(b.gateway(), b.known.raw().URL, webdriver.Cookie{Name: name}).Name
}

func translateItems(items []storageItem, translate func(string) string) []storageItem {
	items = slices.Clone(items)
	for i, item := range items {
		items[i].Name, items[i].Value = translate(item.Name), translate(item.Value)
	}
	return items
}
