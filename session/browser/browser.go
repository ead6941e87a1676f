// Package browser is the SDK's front door: one call gives a page on a cloud
// phone or on this machine.
//
//	b, err := browser.Open(ctx, "ios_phone", browser.Options{URL: "https://shop.example.net/"})
//	if err != nil {
//		return err
//	}
//	defer b.Close(ctx)
//	if err := b.Fill(ctx, page.Role("textbox", "Email"), "ada@example.test"); err != nil {
//		return err
//	}
//	return b.Click(ctx, page.Role("button", "Pay"))
//
// The target is one of the configuration, or "" for a local browser. [Open]
// assembles the configuration, the adapters, the credential stores and the
// quota; each can be replaced in [Options]. A [Browser] has the methods of
// [page.Page].
package browser

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/internal/gateway"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

// firstPageTime bounds the first navigation, and then the check of its orientation.
const firstPageTime = 30 * time.Second

// A Browser is an open page and whatever it runs on. It is safe for concurrent use.
type Browser struct {
	*page.Page

	backend launch.Backend
	label   string
	remote  *session.Session // nil for a local browser
	logger  *slog.Logger
	// release gives back everything that Open took.
	release func(context.Context) error

	began    beginning
	restored page.StorageSummary
	first    page.Navigation
	firstErr error

	description description

	closeOnce sync.Once
	closeErr  error
}

// Open starts a browser and loads the first page. The target names one of the
// configuration or of a provider's catalog; "" means a local browser.
//
// ctx bounds the start, not the browser's life: the caller must close it. After
// an error there is nothing to close, and the error says if a device may be left.
func Open(ctx context.Context, target string, opts Options) (*Browser, error) {
	if opts.URL != "" {
		if _, err := page.NormalizeURL(opts.URL); err != nil {
			return nil, err
		}
	}
	for _, login := range opts.BasicAuth {
		opts.Expose = append(slices.Clip(opts.Expose), login.Origin)
	}
	if err := cmp.Or(gateway.Check(opts.Expose...), opts.Surroundings.Check("")); err != nil {
		return nil, err
	}
	b := &Browser{logger: cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))}
	var orientation page.Orientation
	var err error
	if target == "" {
		err = b.startLocal(ctx, opts)
	} else {
		orientation, err = b.startRemote(ctx, target, opts)
	}
	if err != nil {
		return nil, err
	}
	if gateway.Expected(ctx) {
		gateway.Of(b.Page).ExposeOpened()
	}
	// Without BiDi there are no events, and the calls that need them say so.
	_ = b.Listen(ctx)
	if err = b.furnish(ctx, opts); err == nil {
		err = b.loadFirstPage(ctx, opts, orientation)
	}
	if err != nil {
		return nil, errors.Join(err, b.Close(ctx))
	}
	b.began = beginning{opts.URL, opts.Storage, opts.Surroundings, opts.BasicAuth, b.State().Orientation}
	return b, nil
}

// furnish gives the browser what the first page must find.
func (b *Browser) furnish(ctx context.Context, opts Options) (err error) {
	if err = b.setLogins(ctx, opts.BasicAuth); err == nil && opts.Surroundings != (page.Surroundings{}) {
		err = b.SetSurroundings(ctx, opts.Surroundings)
	}
	if err != nil || opts.Storage == nil {
		return err
	}
	loading, cancel := context.WithTimeout(ctx, 2*firstPageTime)
	defer cancel()
	b.restored, err = b.LoadStorage(loading, opts.Storage)
	for _, gap := range b.restored.Gaps {
		b.logger.WarnContext(ctx, "storage not fully restored", "gap", gap)
	}
	return err
}

func (b *Browser) startLocal(ctx context.Context, opts Options) error {
	if opts.Session.Orientation != "" {
		return fault.Errorf(page.ErrOrientationUnsupported, "only a remote target has an orientation; resize a local browser")
	}
	opts.Local.BiDi, opts.Local.Logger = true, cmp.Or(opts.Local.Logger, opts.Logger)
	exposed, closeGateway, err := localGateway(ctx, &opts.Local, opts.Expose)
	if err != nil {
		return err
	}
	local, err := launch.Start(ctx, opts.Local)
	if err != nil {
		closeGateway()
		return err
	}
	pageOptions := opts.page()
	tidy := chooseDownloadDir(&pageOptions, local.Dir())
	b.backend, b.release = local.Backend(), func(ctx context.Context) error {
		defer tidy()
		defer closeGateway()
		return local.Close(ctx)
	}
	b.label = string(b.backend) + "-" + runtime.GOOS
	if opts.Local.Phone {
		b.label = string(b.backend) + "-phone-" + runtime.GOOS
	}
	if b.description.Device = "local " + string(b.backend); opts.Local.Phone {
		b.description.Device += ", as a phone"
	}
	b.Page = page.New(localDriver{page.Direct(local.Session()), exposed.Handle()}, pageOptions)
	return nil
}

// startRemote returns the orientation that the device was asked to start in, if any.
func (b *Browser) startRemote(ctx context.Context, name string, opts Options) (page.Orientation, error) {
	manager, closeManager := opts.Manager, func(context.Context) error { return nil }
	if manager == nil {
		var err error
		if manager, err = NewManager(opts); err != nil {
			return "", err
		}
		closeManager = manager.Close
	}
	opts.Session.Target, b.label = name, name
	opts.Session.Expose = slices.Concat(opts.Session.Expose, opts.Expose)
	target, err := manager.Target(ctx, name)
	if err == nil {
		err = opts.Surroundings.Check(target.PlatformName)
	}
	if err == nil {
		b.remote, err = manager.Open(ctx, opts.Session)
	}
	if err != nil {
		return "", errors.Join(err, closeManager(context.WithoutCancel(ctx)))
	}
	pageOptions, tidy := opts.page(), func() {}
	if gateway.Of(b.remote) != nil {
		tidy = chooseDownloadDir(&pageOptions, os.TempDir())
	}
	b.release = func(ctx context.Context) error {
		defer tidy()
		// The manager would only repeat the session's failure.
		return cmp.Or(b.remote.Release(ctx), closeManager(ctx))
	}
	b.description.Device = name + " (" + b.remote.Identity().String() + ")"
	b.backend = backendOf(target.PlatformName, target.BrowserName)
	pageOptions.Remote, pageOptions.Platform = true, target.PlatformName
	b.Page = page.New(b.remote, pageOptions)
	return page.Orientation(cmp.Or(opts.Session.Orientation, target.Orientation)), nil
}

// chooseDownloadDir names a folder among the page's files, or else in temporary.
// tidy removes a temporary one, and any other that has stayed empty.
func chooseDownloadDir(opts *page.Options, temporary string) (tidy func()) {
	files := opts.Dir
	downloads := filepath.Join(cmp.Or(files, temporary), "downloads-"+strings.ToLower(rand.Text()[:8]))
	opts.DownloadDir = downloads
	_, errNoFilesDir := os.Stat(files)
	return func() {
		if files == "" {
			_ = os.RemoveAll(downloads)
		} else if os.Remove(downloads) == nil && errNoFilesDir != nil {
			_ = os.Remove(files)
		}
	}
}

func backendOf(platformName, browserName string) launch.Backend {
	if strings.EqualFold(platformName, "iOS") || strings.EqualFold(platformName, "iPadOS") {
		return launch.Safari // Every browser there has Safari's engine and driver.
	}
	switch strings.ToLower(browserName) {
	case "safari", "iphone", "ipad":
		return launch.Safari
	case "firefox":
		return launch.Firefox
	}
	return launch.Chromium
}

func (b *Browser) loadFirstPage(ctx context.Context, opts Options, orientation page.Orientation) error {
	address := opts.URL
	// A provider's start page proves no orientation, and loading storage ends on a page of its own.
	if orientation != "" || opts.Storage != nil {
		address = cmp.Or(address, "about:blank")
	}
	if address == "" {
		return ctx.Err()
	}
	loading, cancel := context.WithTimeout(ctx, firstPageTime)
	defer cancel()
	b.first, b.firstErr = b.Navigate(loading, address)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failure := b.firstErr
	if failure == nil && !b.first.Completed {
		failure = fault.Errorf(page.ErrNavigationFailed, "the first page did not arrive in time")
	}
	switch {
	case orientation == "" && opts.KeepOnFailedURL:
		return b.Err()
	case orientation == "":
		return failure
	case failure != nil:
		return fault.Errorf(page.ErrOrientationUnverified, "the orientation cannot be checked without a first page: %w", failure)
	}
	checking, cancel := context.WithTimeout(ctx, firstPageTime)
	defer cancel()
	_, err := b.VerifyOrientation(checking, orientation)
	return err
}

// FirstPage returns the outcome of loading [Options.URL].
func (b *Browser) FirstPage() (page.Navigation, error) { return b.first, b.firstErr }

// Restored says what was made of [Options.Storage], and what the browser could not take.
func (b *Browser) Restored() page.StorageSummary { return b.restored }

// Backend returns the family of the browser.
func (b *Browser) Backend() launch.Backend { return b.backend }

// Label names what draws the page, as in the file of a baseline: the remote
// target, or a local browser with its system, such as "chromium-phone-linux".
func (b *Browser) Label() string { return b.label }

// Session returns the remote session, with its device's identity, deadline and
// artifacts, or nil for a local browser. For raw commands on either kind, see
// [page.Page.WebDriver].
func (b *Browser) Session() *session.Session { return b.remote }

// Err returns why a remote session has ended, as it does by itself at its
// provider's limits. It is nil while the session lives, and for a local browser.
func (b *Browser) Err() error {
	if b.remote == nil {
		return nil
	}
	return b.remote.Err()
}

// Close releases the device, or ends the local browser and removes its
// profile. It does so even if ctx has been cancelled, within about 35 seconds.
// Later calls return the same result.
func (b *Browser) Close(ctx context.Context) error {
	b.closeOnce.Do(func() { b.closeErr = b.release(context.WithoutCancel(ctx)) })
	return b.closeErr
}
