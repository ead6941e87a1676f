package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/session/page/internal/textcut"
	"github.com/horizon-browser/sdk/webdriver"
)

type siteStorage struct {
	Origin  string        `json:"origin"`
	Local   []storageItem `json:"local"`
	Session []storageItem `json:"session"`
	// Cookies is document.cookie, and Databases counts those of IndexedDB. They are only read.
	Cookies   string `json:"cookies,omitempty"`
	Databases int    `json:"databases,omitempty"`
}

var (
	readSiteStorage  = script.Op[script.None, siteStorage]{Name: "readStorage"}
	writeSiteStorage = script.Op[siteStorage, int]{Name: "writeStorage"}
)

// SaveStorage returns the login of the site that the page shows, from which
// another browser or device can start: its local and session storage, and cookies.
// With BiDi, as on a local browser, those are all of the browser's cookies;
// without, the ones that the page's address would be sent.
func (p *Page) SaveStorage(ctx context.Context) (saved *Storage, err error) {
	err = p.do(ctx, func(ctx context.Context, b *browser) error {
		origin, err := currentOrigin(ctx, b)
		if err != nil {
			return err
		}
		if origin == "" {
			return fault.Errorf(ErrInvalidInput, "the page is not on a site; navigate there and sign in first")
		}
		var site siteStorage
		if err := b.scripts.Resume(ctx, readSiteStorage.With(script.None{}, &site)); err != nil {
			return err
		}
		content := storageContent{Version: storageVersion, Origin: origin}
		content.Local, content.Session = translateItems(site.Local, b.gateway().ToCaller), translateItems(site.Session, b.gateway().ToCaller)
		if site.Databases > 0 {
			content.Gaps = []string{"the site's IndexedDB was not saved"}
		}
		if content.Cookies, err = p.cookieJar(b, origin).list(ctx); err != nil {
			return err
		}
		if b.platform.cookiesByScript {
			encodeAgain(content.Cookies, site.Cookies)
		}
		saved = newStorage(content)
		return nil
	})
	return saved, err
}

// currentOrigin returns "" for a page that has none. It asks the driver, as a page can lie to our script.
func currentOrigin(ctx context.Context, b *browser) (string, error) {
	if err := b.scripts.Ask(ctx, script.Ping); err != nil {
		return "", err
	}
	address, err := b.wd.URL(ctx)
	origin, _ := originOf(b.gateway().AddressForCaller(address))
	return origin, err
}

// LoadStorage adds a saved login to the browser, and says what the browser could
// not take. A phone can be given cookies only on their site, so the browser may
// have to open that site's /robots.txt. It then goes back to the page that it
// showed, if that was a site's. Navigate or reload for the login to take effect.
//
// iOS cannot set an HttpOnly cookie, so it gets an ordinary one, which the site's
// scripts can read. That is one of the summary's gaps.
func (p *Page) LoadStorage(ctx context.Context, saved *Storage) (restored StorageSummary, err error) {
	content, err := saved.open()
	if err != nil {
		return restored, err
	}
	restored = StorageSummary{Origin: content.Origin, Gaps: slices.Clone(content.Gaps)}
	err = p.act(ctx, func(ctx context.Context, b *browser) error {
		jar, items := p.cookieJar(b, content.Origin), len(content.Local)+len(content.Session)
		var back string
		if _, anywhere := jar.(browserJar); items > 0 || !anywhere {
			if back, err = enterSite(ctx, b, content.Origin); err != nil {
				return err
			}
		}
		if items > 0 {
			var refused int
			shown := b.gateway().ToBrowser
			site := siteStorage{Origin: shown(content.Origin), Local: translateItems(content.Local, shown), Session: translateItems(content.Session, shown)}
			if err := b.scripts.Resume(ctx, writeSiteStorage.With(site, &refused)); err != nil {
				return err
			}
			if restored.Items = items - refused; refused > 0 {
				restored.Gaps = append(restored.Gaps, fmt.Sprintf("the browser refused %d of the items; its storage may be full", refused))
			}
		}
		if err := restoreCookies(ctx, jar, content.Cookies, &restored); err != nil || back == "" {
			return err
		}
		return load(ctx, b, goTo, back)
	})
	return restored, err
}

// enterSite brings the browser to a document of origin. back is the site's page that it left, if any.
func enterSite(ctx context.Context, b *browser, origin string) (back string, err error) {
	here, err := currentOrigin(ctx, b)
	if err != nil || here == origin {
		return "", err
	}
	if here != "" {
		back = b.known.raw().URL
	}
	// The first runs none of the site's code, which might act on the missing login.
	for _, path := range []string{"/robots.txt", "/"} {
		if err = load(ctx, b, navigate, origin+path); err == nil {
			here, err = currentOrigin(ctx, b)
		}
		if err == nil && here == origin {
			return back, nil
		} else if err != nil && !errors.Is(err, ErrNavigationFailed) {
			return "", err
		}
	}
	return "", cmp.Or(err, fault.Errorf(ErrNavigationFailed, "%s leads to another site, so its login cannot be loaded; open one of its pages first", origin))
}

func restoreCookies(ctx context.Context, jar cookieJar, cookies []webdriver.Cookie, restored *StorageSummary) error {
	var reasons []string
	names := map[string][]string{}
	for _, cookie := range cookies {
		outcome := cookieExpired
		if cookie.Expiry == 0 || time.Unix(int64(cookie.Expiry), 0).After(time.Now()) {
			var err error
			if outcome, err = jar.add(ctx, cookie); err != nil {
				return err
			}
		}
		if outcome == cookieKept || outcome == cookieExposed {
			restored.Cookies++
		}
		if reason := string(outcome); outcome != cookieKept {
			if names[reason] == nil {
				reasons = append(reasons, reason)
			}
			names[reason] = append(names[reason], cookie.Name)
		}
	}
	for _, reason := range reasons {
		restored.Gaps = append(restored.Gaps, textcut.Shorten(reason+": "+strings.Join(names[reason], ", "), maxName))
	}
	return nil
}

// encodeAgain undoes the decodeURI that Appium's iOS driver applies to values.
// The page knows the true value of all but HttpOnly cookies.
func encodeAgain(cookies []webdriver.Cookie, documentCookie string) {
	for i, cookie := range cookies {
		cookies[i].Value = escapeCookieValue(cookie.Value)
		for pair := range strings.SplitSeq(documentCookie, "; ") {
			value, named := strings.CutPrefix(pair, cookie.Name+"=")
			if named && !cookie.HTTPOnly && unescaped(value) == unescaped(cookie.Value) {
				cookies[i].Value = value
			}
		}
	}
}

func unescaped(value string) string {
	if plain, err := url.PathUnescape(value); err == nil {
		return plain
	}
	return value
}

// escapeCookieValue escapes what a server would have. decodeURI leaves the
// escapes of reserved characters alone, so a percent sign stays.
func escapeCookieValue(value string) string {
	var escaped strings.Builder
	for _, c := range []byte(value) {
		if c <= ' ' || c > '~' || strings.IndexByte(`"\{}<>`, c) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}
