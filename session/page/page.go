package page

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/webdriver"
)

// A Driver lends a WebDriver session for the length of one command.
// A session.Session is one; see also [Direct].
type Driver interface {
	// Do runs a command that counts as use of the session.
	Do(ctx context.Context, command func(context.Context, *webdriver.Session) error) error
	// Observe runs one that does not, so that watching never keeps a paid device.
	Observe(ctx context.Context, command func(context.Context, *webdriver.Session) error) error
}

// Direct returns a Driver of a session that the caller owns.
func Direct(session *webdriver.Session) Driver { return direct{session} }

type direct struct{ session *webdriver.Session }

func (d direct) Do(ctx context.Context, command func(context.Context, *webdriver.Session) error) error {
	return command(ctx, d.session)
}

func (d direct) Observe(ctx context.Context, command func(context.Context, *webdriver.Session) error) error {
	return command(ctx, d.session)
}

// Options configure a [Page]. The zero value suits a browser on this machine.
type Options struct {
	// Remote says that the browser runs elsewhere: its size is fixed, it may
	// rotate, and files must be uploaded to it.
	Remote bool
	// Platform is the W3C platform name. "iOS" and "Android" select the input
	// that works there. The default is what the session reports.
	Platform string
	// Dir holds the files of network captures.
	Dir string
	// Mask, if set, takes secrets out of all text from the page before it is
	// returned or stored. Those typed through the page are always masked.
	Mask func(text string) string
	// Timeout is how long a call waits for the page at most. The default is 15 seconds.
	Timeout time.Duration
}

// A Page is the current tab of one browser. It is safe for concurrent use, and
// runs one command at a time.
type Page struct {
	driver Driver
	opts   Options
	key    string // names the script library on each document

	monitor monitor

	// turn is held for a command, and guards the fields down to mu.
	turn        *semaphore.Weighted
	documents   documents
	inFrame     bool          // the driver may have been left in a frame
	pageLoad    time.Duration // the driver's limit, once we have changed it
	loadFailed  bool          // the last navigation ended on an error page
	evaluations int
	looks       looks
	tabs        tabs
	screen      screen

	mu       sync.Mutex
	state    State
	support  Support
	secrets  []string
	private  []string // what was filled into fields whose values are never shown
	redactor *redact.Redactor
}

// New returns the page of driver's browser. It sends nothing.
func New(driver Driver, opts Options) *Page {
	opts.Timeout = cmp.Or(opts.Timeout, 15*time.Second)
	return &Page{
		driver:    driver,
		opts:      opts,
		key:       "_" + rand.Text()[:8],
		turn:      semaphore.NewWeighted(1),
		documents: documents{equipped: map[string]bool{}, frameOf: map[string]string{}},
		support:   initialSupport(opts),
	}
}

// State is what the last commands learned of the page.
type State struct {
	URL   string `json:"url"`
	Title string `json:"title"`
	// Dialog is the dialog that is known to be open.
	Dialog *Dialog `json:"dialog,omitempty"`
	// NewTabs are the ids of the tabs that the last command opened.
	NewTabs []string `json:"new_tabs,omitempty"`
	// Orientation is set only while it is verified.
	Orientation Orientation `json:"orientation,omitempty"`
}

// State returns what is known without a request, even while a command runs.
func (p *Page) State() State {
	p.mu.Lock()
	state := p.state
	p.mu.Unlock()
	state.URL, state.Title = p.clean(state.URL, maxURL), p.clean(state.Title, maxName)
	state.NewTabs = slices.Clone(state.NewTabs)
	if state.Dialog != nil {
		state.Dialog = &Dialog{Text: p.clean(state.Dialog.Text, maxMessage)}
	}
	return state
}

// update changes what [Page.State] and [Page.Support] report.
func (p *Page) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

// keepSecret masks secret in everything that is reported from now on.
func (p *Page) keepSecret(secret string) {
	p.update(func() {
		if !slices.Contains(p.secrets, secret) {
			p.secrets = append(p.secrets, secret)
			p.redactor = redact.New(p.secrets...)
		}
	})
}

// clean makes text from the page fit to report: valid, bounded and without secrets.
func (p *Page) clean(text string, limit int) string {
	p.mu.Lock()
	redactor := p.redactor
	p.mu.Unlock()
	if p.opts.Mask != nil {
		text = p.opts.Mask(text)
	}
	return shorten(redactor.String(text), limit)
}

// shorten cuts text to at most limit bytes, at a character's edge.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("…")], "") + "…"
}

// Limits on input and on what is taken from a page, in bytes.
const (
	maxURL        = 8 << 10
	maxSelector   = 16 << 10
	maxText       = 64 << 10
	maxExpression = 128 << 10
	maxResult     = 1 << 20
	maxName       = 2 << 10 // 512 characters
	maxMessage    = 4 << 10
)
