package panel

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

// endedPanelsKept is how many ended panels can still say why they ended.
const endedPanelsKept = 16

// Options configure a [Host]. The zero value is ready to use.
type Options struct {
	// Browser is what every panel is opened with, apart from what its [Request]
	// says. Each panel gets a folder of its own in FilesDir.
	Browser browser.Options
	// Secrets are the values that callers may have typed, by name, without seeing them.
	Secrets map[string]Secret
	// WorkDir holds the only files that callers may open or upload. The default is the current directory.
	WorkDir string
	// AuditDir, if set, keeps each panel's audit in owner-only files too, so that
	// it outlives the host. See [Host.Audit]. One host at a time may use a folder.
	AuditDir string
}

// A Host holds panels. It is safe for concurrent use.
type Host struct {
	browser     browser.Options
	ownsManager bool
	filesDir    string
	workDir     string
	secrets     map[string]Secret
	masker      *redact.Redactor
	wholeMasker *redact.Redactor
	auditDir    string
	logger      *slog.Logger
	calls       atomic.Int64
	reload      atomic.Pointer[func() error]

	mu       sync.Mutex
	panels   []*Panel // oldest first
	created  int
	used     map[string]bool // the workspaces that have had a panel
	reserved map[string]bool // by FreshWorkspace
	closed   bool
}

// NewHost returns a host without panels. It starts no browser. The caller must close it.
func NewHost(opts Options) (*Host, error) {
	h := &Host{
		browser: opts.Browser, ownsManager: opts.Browser.Manager == nil, used: map[string]bool{}, reserved: map[string]bool{},
		logger: cmp.Or(opts.Browser.Logger, slog.New(slog.DiscardHandler)),
	}
	if err := h.keepSecrets(opts.Secrets); err != nil {
		return nil, err
	}
	root, err := privatefile.Root(opts.Browser.Root)
	if err != nil {
		return nil, err
	}
	if h.workDir, err = filepath.Abs(opts.WorkDir); err == nil {
		h.workDir, err = filepath.EvalSymlinks(h.workDir)
	}
	if err != nil {
		return nil, err
	}
	h.filesDir = cmp.Or(opts.Browser.FilesDir, filepath.Join(root, "browser-files"))
	if err := h.openAuditDir(opts.AuditDir); err != nil {
		return nil, err
	}
	if h.ownsManager {
		if h.browser.Manager, err = browser.NewManager(opts.Browser); err != nil {
			return nil, err
		}
	}
	return h, nil
}

// Manager returns the owner of the host's remote sessions.
func (h *Host) Manager() *session.Manager {
	_ = h.reloadConfig() // The last good configuration still serves to clean up.
	return h.browser.Manager
}

// FollowConfig makes the host call reload whenever it is about to use the
// configuration. reload brings the manager's up to date, and must not call the
// host. While it fails, remote panels are refused with its error.
func (h *Host) FollowConfig(reload func() error) { h.reload.Store(&reload) }

func (h *Host) reloadConfig() error {
	if reload := h.reload.Load(); reload != nil {
		return (*reload)()
	}
	return nil
}

// CheckTarget fails unless name is "", a configured target or that of a catalog device. It contacts nobody.
func (h *Host) CheckTarget(name string) error {
	if _, inCatalog := remote.CatalogProvider(name); name == "" || inCatalog {
		return nil
	}
	if err := h.reloadConfig(); err != nil {
		return err
	}
	_, err := h.browser.Manager.Config().Target(name)
	return err
}

// FreshWorkspace reserves a workspace that has never had a panel, for a caller
// that must not meet another's. It is name if possible, and else name with a
// number. Call done when that caller has left.
func (h *Host) FreshWorkspace(name string) (workspace string, done func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	workspace = name
	for n := 2; h.reserved[workspace] || h.hasHadPanel(workspace); n++ {
		workspace = fmt.Sprint(name, "#", n)
	}
	h.reserved[workspace] = true
	return workspace, sync.OnceFunc(func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.reserved, workspace)
	})
}

// hasHadPanel counts one that is still starting. It needs h.mu.
func (h *Host) hasHadPanel(workspace string) bool {
	starting := func(p *Panel) bool { return p.creator.Workspace == workspace && !isClosed(p.ready) }
	return h.used[workspace] || slices.ContainsFunc(h.panels, starting)
}

// A Request describes a panel to open.
type Request struct {
	// Target names a configured target or a catalog device. Empty means a local browser.
	Target string
	// Orientation is how the device starts, in place of the target's own.
	Orientation remote.Orientation
	// Backend chooses the local browser, in place of the host's.
	Backend launch.Backend
	// URL is the first page.
	URL string
	// Surroundings, unless they are empty, take the place of the host's.
	Surroundings page.Surroundings
	// Hidden keeps the panel out of the console's way.
	Hidden bool
	// AllowAdditional lets a caller that has a panel open another. One for a
	// local backend that the caller does not hold yet needs no permission.
	AllowAdditional bool
	// WaitForSlot queues for the provider's quota where it would otherwise fail.
	WaitForSlot bool
}

// Create starts to open a panel and returns at once; see [Panel.Ready].
func (h *Host) Create(c Caller, req Request) (*Panel, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.panels {
		if p.creator == c && p.life.Err() == nil && !req.AllowAdditional && !p.isOtherBackend(req) {
			return nil, fault.Errorf(ErrAlreadyOpen, "you already have panel %s; use it, close it, or allow an additional one", p.id)
		}
	}
	return h.create(c, req)
}

// CreateFirst is [Host.Create] for a workspace that has never had a panel. For
// any other it returns nil. A panel that failed to open and left no device
// behind does not count.
func (h *Host) CreateFirst(c Caller, req Request) (*Panel, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.hasHadPanel(c.Workspace) {
		return nil, nil
	}
	return h.create(c, req)
}

// CreateIfNone is [Host.Create] for a workspace that has no open panel. For any other it returns nil.
func (h *Host) CreateIfNone(c Caller, req Request) (*Panel, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if slices.ContainsFunc(h.panels, func(p *Panel) bool { return c.sees(p) && p.life.Err() == nil }) {
		return nil, nil
	}
	return h.create(c, req)
}

// create needs h.mu.
func (h *Host) create(c Caller, req Request) (*Panel, error) {
	if h.closed {
		return nil, errHostClosed
	}
	if req.URL != "" {
		var err error
		if req.URL, err = h.ConfineURL(req.URL); err != nil {
			return nil, err
		}
	}
	ended := 0
	for i, p := range slices.Backward(h.panels) {
		if isClosed(p.gone) {
			if ended++; ended > endedPanelsKept {
				h.panels = slices.Delete(h.panels, i, i+1)
			}
		}
	}
	h.pruneAuditFiles()
	p := newPanel(h, panelID(h.created), c, req)
	h.created++
	h.panels = append(h.panels, p)
	go p.run()
	return p, nil
}

// panelID returns an id that sorts by n. It counts in letters, since digits
// would be masked wherever a secret is a PIN such as 000. The random part keeps
// an id from another host from naming a panel here.
func panelID(n int) string {
	var serial [4]byte
	for i := range slices.Backward(serial[:]) {
		serial[i], n = byte('a'+n%26), n/26
	}
	return fmt.Sprintf("p%s-%s", serial[:], strings.ToLower(rand.Text()[:4]))
}

// Panels returns the panels that c sees, oldest first. Agents see the open
// ones of their workspace; [User] sees all, and the last few that ended.
func (h *Host) Panels(c Caller) []*Panel {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.panels), func(p *Panel) bool {
		return !c.isUser() && (!c.sees(p) || p.life.Err() != nil)
	})
}

// Panel returns the panel of that id, or [ErrUnknown]. It may have ended
// lately, and then its calls say why.
func (h *Host) Panel(c Caller, id string) (*Panel, error) {
	for _, p := range h.Panels(User) {
		if p.id == id && c.sees(p) {
			return p, nil
		}
	}
	return nil, fault.Errorf(ErrUnknown, "your workspace has no panel %.40q", id)
}

var errHostClosed = fault.Errorf(ErrClosed, "the host has shut down")

// Close interrupts every call, releases every device and ends every browser,
// all at once: within 35 seconds.
// Its error tells what may be left.
func (h *Host) Close() error {
	h.mu.Lock()
	h.closed = true
	open := slices.DeleteFunc(slices.Clone(h.panels), func(p *Panel) bool { return isClosed(p.gone) })
	h.mu.Unlock()

	for _, p := range open {
		p.end(errHostClosed)
	}
	var errs []error
	if h.ownsManager {
		errs = append(errs, h.browser.Manager.Close(context.Background()))
	}
	for _, p := range open {
		<-p.gone
		if !h.ownsManager || p.request.Target == "" { // else the manager has reported it
			errs = append(errs, p.teardownErr)
		}
	}
	return errors.Join(errs...)
}
