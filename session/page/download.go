package page

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/session/page/internal/textcut"
	"github.com/horizon-browser/sdk/webdriver/bidi"
)

// ErrDownloadFailed means that a download began and was cancelled or broke off.
var ErrDownloadFailed error = fault.Code("download_failed")

// A DownloadState is how far a [Download] has come.
type DownloadState string

// The states of a download.
const (
	DownloadInProgress DownloadState = "in_progress"
	DownloadCompleted  DownloadState = "completed"
	DownloadCanceled   DownloadState = "canceled"
)

// A Download is a file that a page gave the browser to save.
type Download struct {
	// FileName is the name that the page suggested.
	FileName string        `json:"file_name"`
	URL      string        `json:"url"`
	State    DownloadState `json:"state"`
	// Bytes and Path are set once the file is complete. Each file has a folder of its own in [Options.DownloadDir].
	Bytes int64  `json:"received_bytes"`
	Path  string `json:"path,omitempty"`
}

// Download clicks target and returns the file that the click started, once it
// is complete. A phone gives only those of exposed origins. Where downloads
// cannot be had, the error is [ErrUnsupported] and nothing is clicked.
func (p *Page) Download(ctx context.Context, target Target, opts ...ClickOption) (Download, error) {
	if err := p.syncDownloads(ctx); err != nil {
		return Download{}, err
	}
	if p.gatewayTakesDownloads() && !p.gateway().Exposes(p.known.raw().URL) {
		return Download{}, fault.Errorf(ErrUnsupported, "a download from a page that is not exposed stays on the device; expose its origin")
	}
	p.monitor.downloads.skipEarlier()
	if err := p.Click(ctx, target, opts...); err != nil {
		return Download{}, err
	}
	return p.NextDownload(ctx)
}

// NextDownload waits for the oldest download that neither it nor [Page.Download]
// has returned or passed over. After [ErrWaitTimeout] it can be called again.
// It waits until ctx's deadline, or else for [Options.Timeout].
func (p *Page) NextDownload(ctx context.Context) (Download, error) {
	if err := p.syncDownloads(ctx); err != nil {
		return Download{}, err
	}
	limit := context.Background()
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		limit, cancel = context.WithTimeout(limit, p.opts.Timeout)
		defer cancel()
	}
	var gone <-chan struct{}
	if p.gatewayTakesDownloads() {
		gone = p.gateway().Done()
	} else {
		gone = p.monitor.link.Load().Done()
	}
	for {
		next, changed := p.monitor.downloads.takeNext()
		switch next.State {
		case DownloadCompleted:
			return next, nil
		case DownloadCanceled:
			return next, fault.Errorf(ErrDownloadFailed, "the download of %q was cancelled or broke off", next.FileName)
		}
		select {
		case <-changed:
			continue
		case <-gone:
			return next, fault.Errorf(ErrDownloadFailed, "the browser ended before the download did")
		case <-limit.Done():
		case <-ctx.Done():
		}
		if ctx.Err() == context.Canceled {
			return next, ctx.Err()
		}
		if next.State == DownloadInProgress {
			return next, fault.Errorf(ErrWaitTimeout, "%q is still downloading; wait again", next.FileName)
		}
		return next, fault.Errorf(ErrWaitTimeout, "no download began; the page may have shown the file instead")
	}
}

// Downloads lists the downloads of every tab, oldest first.
func (p *Page) Downloads(ctx context.Context) ([]Download, error) {
	if err := p.syncDownloads(ctx); err != nil {
		return nil, err
	}
	return p.monitor.downloads.list(), nil
}

// syncDownloads returns once all that the browser has said of downloads is known.
func (p *Page) syncDownloads(ctx context.Context) error {
	switch {
	case p.opts.Remote && p.gatewayTakesDownloads():
		return nil
	case p.opts.Remote && p.gateway() == nil:
		return fault.Errorf(ErrUnsupported, "a download stays on the remote device; expose the site's origin, use a local browser, or read the link's href and fetch that")
	case p.opts.DownloadDir == "":
		return fault.Errorf(ErrUnsupported, "downloads need a folder; set Options.DownloadDir")
	}
	link, err := p.listen(ctx)
	if err != nil && !isAny(err, ErrUnsupported) {
		return err
	}
	if p.gatewayTakesDownloads() {
		return nil
	}
	if err != nil || p.Support().Downloads != Supported {
		p.known.setSupport(func(s *Support) { s.Downloads = Unsupported })
		return fault.Errorf(ErrUnsupported, "this browser does not report its downloads; a current Chromium or Firefox does")
	}
	return link.flush(ctx)
}

// watchDownloads has the browser save files in our folder, and tell us of them.
func (p *Page) watchDownloads(ctx context.Context, link *eventLink) {
	if p.opts.Remote || p.opts.DownloadDir == "" {
		return
	}
	dir, err := filepath.Abs(p.opts.DownloadDir)
	if err == nil {
		// The browser would make a folder that others can read.
		err = privatefile.MkdirAll(dir)
	}
	if err == nil {
		behaviour := map[string]string{"type": "allowed", "destinationFolder": dir}
		err = link.Do(ctx, "browser.setDownloadBehavior", map[string]any{"downloadBehavior": behaviour}, nil)
	}
	if err == nil {
		_, err = link.Subscribe(ctx, downloadBegan, downloadEnded)
	}
	p.known.setSupport(func(s *Support) {
		if s.Downloads = Supported; err != nil {
			s.Downloads = Unsupported
		}
	})
}

const (
	downloadBegan = "browsingContext.downloadWillBegin"
	downloadEnded = "browsingContext.downloadEnd"
)

// downloadLog follows the browser's events, or the gateway's. It is safe for concurrent use.
type downloadLog struct {
	mu      sync.Mutex
	entries []downloadEntry
	next    int           // the first entry that no wait has returned or passed over
	changed chan struct{} // closed at the next event, if anyone waits
}

type downloadEntry struct {
	Download
	key downloadKey
}

// A downloadKey ties an end to its beginning. Browsers leave out one id or the other.
type downloadKey struct{ Download, Navigation, URL string }

func (l *downloadLog) handle(event bidi.Event, secrets *secrets) {
	var params struct {
		downloadKey
		SuggestedFilename, Status, Filepath string
	}
	if json.Unmarshal(event.Params, &params) != nil {
		return
	}
	if params.Download != "" || params.Navigation != "" {
		params.downloadKey = downloadKey{Download: cmp.Or(params.Download, params.Navigation), URL: params.URL}
	}
	if event.Method == downloadBegan {
		l.begin(params.downloadKey, params.SuggestedFilename, params.URL, secrets)
	} else if info, err := os.Stat(params.Filepath); err == nil && params.Status == "complete" {
		l.end(params.downloadKey, setAside(params.Filepath), info.Size())
	} else {
		l.end(params.downloadKey, "", 0)
	}
}

// begin makes up a key if it is given none.
func (l *downloadLog) begin(key downloadKey, name, url string, secrets *secrets) downloadKey {
	key = cmp.Or(key, downloadKey{Download: rand.Text()})
	l.change(func() {
		l.entries = append(l.entries, downloadEntry{key: key, Download: Download{
			FileName: secrets.clean(name, maxName), State: DownloadInProgress,
			URL: textcut.Shorten(redact.URL(secrets.mask(url)), captureURLLimit),
		}})
	})
	return key
}

// end without a path cancels the download.
func (l *downloadLog) end(key downloadKey, path string, size int64) {
	l.change(func() {
		i := slices.IndexFunc(l.entries, func(e downloadEntry) bool { return e.key == key && e.State == DownloadInProgress })
		if i < 0 {
			return
		}
		entry := &l.entries[i]
		if entry.State = DownloadCanceled; path != "" {
			entry.State, entry.Path, entry.Bytes = DownloadCompleted, path, size
		}
	})
}

// change wakes whoever waits.
func (l *downloadLog) change(edit func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if edit(); l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

// setAside moves a file into a folder of its own, as Chromium would replace it by the next of that name.
func setAside(path string) string {
	dir, err := os.MkdirTemp(filepath.Dir(path), "")
	if moved := filepath.Join(dir, filepath.Base(path)); err == nil && os.Rename(path, moved) == nil {
		return moved
	}
	return path
}

// takeNext returns the next download, if it has begun, and moves on if it has ended.
func (l *downloadLog) takeNext() (next Download, changed <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.next < len(l.entries) {
		if next = l.entries[l.next].Download; next.State != DownloadInProgress {
			l.next++
		}
	}
	if l.changed == nil {
		l.changed = make(chan struct{})
	}
	return next, l.changed
}

func (l *downloadLog) skipEarlier() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.next = len(l.entries)
}

func (l *downloadLog) list() []Download {
	l.mu.Lock()
	defer l.mu.Unlock()
	list := make([]Download, len(l.entries))
	for i, entry := range l.entries {
		list[i] = entry.Download
	}
	return list
}

func (l *downloadLog) clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries, l.next = nil, 0
}
